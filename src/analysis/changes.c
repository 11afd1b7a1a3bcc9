#include "analysis/changes.h"

#include <stdlib.h>

#include "analysis/quantile.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

/* A sensor's clock may wander, so a line is fitted to no more changes than this. */
#define PIECE_CHANGES 64
/* Across more unseen updates than this, their count may be off by one. */
#define SKIPS_MAX 16
#define SAMPLE_MAX 20000

static bool collect(struct changes *changes, const struct polls *polls)
{
    bool first = true;
    bool changed = false;
    for (size_t i = 1; i < polls->count; i++) {
        const struct poll *poll = &polls->items[i];
        bool broken = isnan(poll->value) || isnan(poll[-1].value);
        bool at_once = changed;
        changed = !broken && poll->value != poll[-1].value;
        first |= broken;
        if (!changed)
            continue;
        struct change *change = ARRAY_ADD(changes->items, changes->count);
        if (!change)
            return false;
        double after = ns_to_seconds(poll[-1].asked_ns);
        double by = ns_to_seconds(poll->time_ns);
        *change = (struct change){after, by,    (after + by) / 2, poll->value, poll[-1].value,
                                  0,     first, at_once};
        first = false;
    }
    return true;
}

static double usual_poll(const struct polls *polls, double *scratch)
{
    size_t count = 0;
    for (size_t i = 1; i < polls->count; i += polls->count / SAMPLE_MAX + 1)
        scratch[count++] = ns_to_seconds(polls->items[i].time_ns - polls->items[i - 1].time_ns);
    sort_values(scratch, count);
    return count ? quantile(scratch, count, 0.5) : NAN;
}

/* Times between changes, without those that a stalled reader has blurred. Sorted. */
static size_t take_gaps(const struct changes *changes, double *gaps)
{
    size_t count = 0;
    for (size_t i = 1; i < changes->count; i += changes->count / SAMPLE_MAX + 1) {
        const struct change *change = &changes->items[i];
        double gap = change->time - change[-1].time;
        double blur = greater(change->by - change->after, change[-1].by - change[-1].after);
        if (!change->first && blur < greater(3 * changes->poll, gap / 8))
            gaps[count++] = gap;
    }
    sort_values(gaps, count);
    return count;
}

/* Bhaskara's formula, which is right to 0.002 and needs no libm. */
static double cosine_of_turns(double turns)
{
    double x = fabs(turns - (double)nearest(turns));
    double y = lesser(x, 0.5 - x);
    return (x < 0.25 ? 1 : -1) * (1 - 16 * y * y) / (1 + 4 * y * y);
}

/*
 * Moves the guess to the mean time for each update. Returns how well the gaps agree, up to 1. A gap
 * within a poll of the period is one update: a shorter period that agrees as well is an alias.
 */
static double settle(const double *gaps, size_t count, double poll, double *period)
{
    for (int pass = 0; pass < 8; pass++) {
        double time = 0;
        double updates = 0;
        double longest = greater((pass < 4 ? 1.55 : 3.5) * *period, *period + 1.25 * poll);
        for (size_t i = 0; i < count && gaps[i] < longest; i++) {
            time += gaps[i];
            updates +=
                fabs(gaps[i] - *period) < 1.25 * poll ? 1 : (double)nearest(gaps[i] / *period);
        }
        *period = updates > 0 ? time / updates : *period;
    }
    double agreement = 0;
    size_t used = 0;
    for (; used < count && gaps[used] < (SKIPS_MAX + 0.5) * *period; used++)
        agreement += gaps[used] < *period / 2 ? -1 : cosine_of_turns(gaps[used] / *period);
    /* By chance, the sum has a standard deviation of the root of half the count. */
    return agreement > 2.5 * sqrt((double)used) ? agreement / (double)count : 0;
}

static double guess_period(const double *gaps, size_t count, double poll)
{
    static const double shares[] = {0.75, 0.5, 0.25, 0.1, 0.02};
    double best = NAN;
    double best_agreement = 0.2;
    for (size_t i = 0; count && i < ARRAY_LENGTH(shares); i++) {
        double period = quantile(gaps, count, shares[i]);
        double agreement = settle(gaps, count, poll, &period);
        if (agreement > best_agreement) {
            best_agreement = agreement;
            best = period;
        }
    }
    return best;
}

static bool is_sharp(const struct change *change, double period)
{
    return change->by - change->after < 0.75 * period;
}

static double middle(const struct change *change)
{
    return (change->after + change->by) / 2;
}

/* Follows the grid's phase from change to change. A late poll shows the latest update. */
static void number(struct changes *changes, double period)
{
    double tick = middle(changes->items);
    double weight = 1;
    for (size_t i = 1; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        double seen = greater(middle(change), change->by - period / 2);
        int64_t steps = greater_ns(1, nearest((seen - tick) / period));
        change->number = change[-1].number + steps;
        tick += (double)steps * period;
        weight = steps > SKIPS_MAX ? 0 : lesser(weight, 3);
        if (is_sharp(change, period))
            tick += (seen - tick) / ++weight;
        tick = clamp(tick, change->after, change->by);
    }
}

/* The sums of a line's fit, of time against number, about their means. */
struct line {
    double count;
    double number;
    double time;
    double xx;
    double xy;
    double yy;
    double blur; /* the variance that polling adds, summed */
};

static struct line fit_line(const struct change *items, size_t count, double period)
{
    struct line line = {0};
    for (const struct change *change = items; change < items + count; change++) {
        if (!is_sharp(change, period))
            continue;
        double x = (double)change->number - line.number;
        double y = middle(change) - line.time;
        line.count++;
        line.number += x / line.count;
        line.time += y / line.count;
        double share = (line.count - 1) / line.count;
        line.xx += x * x * share;
        line.xy += x * y * share;
        line.yy += y * y * share;
        line.blur += (change->by - change->after) * (change->by - change->after) / 12;
    }
    return line;
}

static size_t piece_length(const struct change *items, size_t most)
{
    size_t length = 1;
    size_t limit = most < PIECE_CHANGES * 3 / 2 ? most : PIECE_CHANGES;
    while (length < limit && !items[length].first &&
           items[length].number - items[length - 1].number <= SKIPS_MAX)
        length++;
    return length;
}

static struct estimate jitter_of(double variance, double blur, double freedom)
{
    /* Polls of uneven length blur by more or less than their mean says. */
    double margin = 2 * variance * sqrt(2 / freedom) + blur / 4;
    double excess = variance - blur;
    double high = sqrt(greater(excess, 0) + margin);
    if (excess <= margin)
        return estimate_at_most(high, "it is less than these polls can show");
    return (struct estimate){sqrt(excess), sqrt(excess - margin), high};
}

/* How far a line could shift either way and still pass between the polls around each change. */
static double play_of(const struct change *items, size_t count, const struct line *line,
                      double slope)
{
    double earliest = -INFINITY;
    double latest = INFINITY;
    for (const struct change *change = items; change < items + count; change++) {
        double time = line->time + slope * ((double)change->number - line->number);
        earliest = greater(earliest, change->after - time);
        latest = lesser(latest, change->by - time);
    }
    return greater(latest - earliest, 0) / 2;
}

/* Pools the pieces' slopes, and puts each change on its piece's line as far as its polls allow. */
static void fit_grid(struct changes *changes, double period)
{
    struct line all = {0};
    double pieces = 0;
    double explained = 0;
    double play = 0;
    /* Unless its updates are seen to jitter, a line knows better than a log's coarse stamps. */
    double slack = estimate_is_known(changes->jitter) ? 0 : changes->poll / 2;
    for (size_t i = 0, length; i < changes->count; i += length) {
        struct change *piece = &changes->items[i];
        length = piece_length(piece, changes->count - i);
        struct line line = fit_line(piece, length, period);
        double slope = line.count >= PIECE_CHANGES / 4.0 ? line.xy / line.xx : period;
        for (struct change *change = piece; change < piece + length; change++) {
            double time = line.time + slope * ((double)change->number - line.number);
            change->time = clamp(line.count > 0 ? time : change->by - period / 2,
                                 change->after - slack, change->by + slack);
        }
        if (line.count < 3)
            continue;
        pieces++;
        play += line.count * play_of(piece, length, &line, slope);
        explained += line.xy * line.xy / line.xx;
        all = (struct line){all.count + line.count, .xx = all.xx + line.xx, all.xy + line.xy,
                            all.yy + line.yy, all.blur + line.blur};
    }
    double freedom = all.count - 2 * pieces;
    if (freedom < CHANGES_MIN / 2.0)
        return;
    double variance = greater(all.yy - explained, 0) / freedom;
    double wander = pieces > 1 ? (explained - all.xy * all.xy / all.xx) / (pieces - 1) : 0;
    double error = sqrt(greater(greater(variance, wander), all.blur / all.count) / all.xx);
    changes->period = estimate_around(all.xy / all.xx, (2 + 3 / freedom) * error);
    changes->play = play / all.count;
    changes->jitter = jitter_of(variance, all.blur / all.count, freedom);
}

/* Whether nearly all changes are of so few sizes, as when rounding or a staircase sets the pace. */
static bool moves_evenly(const struct changes *changes, size_t size_limit)
{
    double sizes[3];
    size_t size_count = 0;
    size_t others = 0;
    for (size_t i = 1; i < changes->count; i++) {
        double size = fabs(changes->items[i].value - changes->items[i].before);
        size_t known = 0;
        while (known < size_count && fabs(sizes[known] - size) > 1e-5 * size)
            known++;
        if (known == size_limit)
            others++;
        else if (known == size_count)
            sizes[size_count++] = size;
    }
    return 50 * others <= changes->count;
}

/* Why these changes cannot show a period, or NULL. */
static const char *obstacle(const struct changes *changes, bool *too_fast)
{
    size_t at_once = 0;
    size_t returns = 0;
    for (size_t i = 1; i < changes->count; i++) {
        at_once += changes->items[i].at_once;
        returns += changes->items[i].value == changes->items[i - 1].before;
    }
    if (changes->count < CHANGES_MIN)
        return "its value changed too seldom";
    if (10 * returns > 9 * changes->count)
        return "it only switches between two values, which shows the load's pace and not its own";
    *too_fast = 3 * at_once > changes->count;
    return *too_fast ? "it often changes from one poll to the next; poll it faster" : NULL;
}

bool changes_find(struct changes *changes, const struct polls *polls)
{
    double *scratch = malloc((SAMPLE_MAX + 1) * sizeof *scratch);
    if (!scratch || !collect(changes, polls)) {
        free(scratch);
        return false;
    }
    changes->poll = usual_poll(polls, scratch);
    bool too_fast = false;
    const char *why = obstacle(changes, &too_fast);
    size_t gap_count = take_gaps(changes, scratch);
    double period = why ? NAN : guess_period(scratch, gap_count, changes->poll);
    changes->hold = too_fast || !gap_count ? changes->poll : quantile(scratch, gap_count, 0.5);
    if (!isnan(period) && quantile(scratch, gap_count, 0.95) < 1.5 * period + changes->poll &&
        moves_evenly(changes, polls->counter ? 1 : 3)) {
        why = "it moves in even steps, which shows the load's pace and not its own";
        period = NAN;
    }
    free(scratch);
    changes->jitter = estimate_unknown("the period is not known");
    changes->period = estimate_at_most(too_fast ? 2 * changes->poll : NAN,
                                       why ? why : "its changes keep to no regular period");
    for (int pass = 0; pass < 2 && !isnan(period); pass++) {
        number(changes, period);
        fit_grid(changes, period);
        period = changes->period.value;
    }
    /* With this much jitter, a late update passes for a skipped one. */
    if (changes->jitter.low > period / 8) {
        double length = changes->items[changes->count - 1].time - changes->items->time;
        changes->period.high = greater(changes->period.high, length / (double)(changes->count - 1));
    }
    return true;
}
