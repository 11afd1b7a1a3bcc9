#include "analysis/regression/observations.h"

#include <stdlib.h>

#include "analysis/grid.h"
#include "analysis/quantile.h"
#include "analysis/updates.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

#define ROWS_MAX 131072
#define POLLS_MAX 131072
#define POLLS_TO_TELL 4096
/* No row is longer than this many steps, and a longer time without one is a gap. */
#define GAP_STEPS 8
#define GAPS_MAX 4096
#define SWINGS_MAX 1024
#define STEP_SWINGS 1.5

static void halve(struct observations *rows)
{
    size_t kept = 0;
    rows->share /= 2;
    for (size_t i = 0; i < rows->count; i++) {
        if (row_lot(rows->items[i].number) < rows->share)
            rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
}

static bool is_wanted(const struct observations *rows)
{
    return row_lot(rows->seen) < rows->share;
}

/* Past their limit, the last gap grows, though not into the time after all rows. */
static __attribute__((noinline)) void add_gap(struct observations *rows, struct gap gap)
{
    if (rows->gap_count == GAPS_MAX && !isinf(gap.to)) {
        rows->gaps[GAPS_MAX - 1].to = gap.to;
        return;
    }
    struct gap *slot = ARRAY_ADD(rows->gaps, rows->gap_count);
    if (slot)
        *slot = gap;
    rows->out_of_memory |= !slot;
}

static inline void see(struct observations *rows, double from, double to)
{
    if (rows->has_seen && from - rows->seen_time > GAP_STEPS * rows->step)
        add_gap(rows, (struct gap){rows->seen_time, from});
    rows->has_seen = true;
    rows->seen_time = to;
}

static __attribute__((noinline)) void add_row(struct observations *rows, double time, double length,
                                              double watts)
{
    if (rows->count == ROWS_MAX)
        halve(rows);
    if (!is_wanted(rows) || (rows->count > 0 && time <= rows->items[rows->count - 1].time))
        return;
    struct observation *row = ARRAY_ADD(rows->items, rows->count);
    if (row)
        *row = (struct observation){time, length, watts, rows->seen};
    rows->out_of_memory |= !row;
}

/* Nearly all readings of a long recording only show that there is no gap. */
static inline void keep(struct observations *rows, double time, double length, double watts)
{
    if (!(length > 0 && length <= GAP_STEPS * rows->step) || !isfinite(watts))
        return;
    see(rows, time - length, time);
    if (is_wanted(rows) || rows->count == ROWS_MAX)
        add_row(rows, time, length, watts);
}

/* Without a grid, a value is dated by the poll that saw it, or if it is slow, by the two around. */
static inline void take_poll(struct observations *rows, const struct poll *before,
                             const struct poll *poll)
{
    if (isnan(poll->value) || (rows->counter && isnan(before->value))) {
        rows->changed_time = NAN;
        return;
    }
    /* Of a fast counter, a poll that misses an update is chance, and to skip it would bias. */
    if (rows->counter && !rows->fast && poll->value == before->value)
        return;
    int64_t from_ns = rows->counter && !rows->fast ? before->asked_ns : poll->asked_ns;
    double time = ns_to_seconds(from_ns + poll->time_ns) / 2;
    double length = rows->counter ? time - rows->changed_time : rows->step;
    keep(rows, time, length, rows->counter ? (poll->value - before->value) / length : poll->value);
    rows->changed_time = time;
    rows->seen++;
}

static void take_updates(struct observations *rows, struct changes *changes)
{
    struct updates updates = {0};
    rows->lines += grid_straighten(changes);
    rows->out_of_memory |=
        !updates_list(&updates, &rows->polls, changes, (struct burst){INT64_MIN, INT64_MAX});
    for (size_t i = 0; i < updates.count; i++, rows->seen++) {
        struct update *update = &updates.items[i];
        /* The first update after a stall may be dated a period off, so it joins the next. */
        if (rows->counter && update->extra > updates.step / 2 && i + 1 < updates.count) {
            double length = updates.step + update->extra;
            double next = updates.step + update[1].extra;
            double watts = (update->watts * length + update[1].watts * next) / (length + next);
            update = &updates.items[++i];
            *update = (struct update){update->time, watts, update->extra + length};
            rows->seen++;
        }
        keep(rows, update->time, rows->counter ? updates.step + update->extra : rows->step,
             update->watts);
    }
    free(updates.items);
}

static void flush(struct observations *rows)
{
    struct polls *polls = &rows->polls;
    struct changes changes = {0};
    polls->counter = rows->counter;
    rows->out_of_memory |= !changes_find(&changes, polls);
    bool has_grid = estimate_is_known(changes.period) && !rows->out_of_memory;
    if (rows->seen == 0) {
        rows->share = 1;
        rows->poll = changes.poll;
        rows->hold = has_grid ? 0 : changes.hold;
        rows->step = rows->counter ? changes.hold : changes.poll;
        rows->step = has_grid ? changes.period.value : rows->step;
    }
    rows->fast = !has_grid && 3 * rows->changed > 2 * polls->count;
    rows->changed_time = NAN;
    if (has_grid)
        take_updates(rows, &changes);
    for (size_t i = 1; !has_grid && i < polls->count; i++)
        take_poll(rows, &polls->items[i - 1], &polls->items[i]);
    free(changes.items);
    free(polls->items);
    *polls = (struct polls){0};
    rows->changed = 0;
}

static __attribute__((noinline)) void hold(struct observations *rows, struct poll poll)
{
    struct polls *polls = &rows->polls;
    struct poll *slot = ARRAY_ADD(polls->items, polls->count);
    if (slot)
        *slot = poll;
    rows->out_of_memory |= !slot;
    rows->changed += poll.value != rows->last.value;
    if (polls->count == POLLS_MAX ||
        (polls->count == POLLS_TO_TELL && 3 * rows->changed > 2 * polls->count))
        flush(rows);
}

void observations_add(struct observations *rows, int64_t asked_ns, int64_t time_ns, double value)
{
    struct poll poll = {asked_ns - rows->origin_ns, time_ns - rows->origin_ns, value};
    if (poll.time_ns < rows->last.time_ns) {
        poll = (struct poll){rows->last.time_ns, rows->last.time_ns, NAN};
        if (isnan(rows->last.value))
            return;
    }
    if (rows->fast)
        take_poll(rows, &rows->last, &poll);
    else
        hold(rows, poll);
    rows->last = poll;
}

static double swing(const struct observation *rows)
{
    double least = rows->watts;
    double most = rows->watts;
    for (size_t i = 1; i < CLUMP; i++) {
        least = lesser(least, rows[i].watts);
        most = greater(most, rows[i].watts);
    }
    return most - least;
}

static void mark_steps(struct observations *rows)
{
    size_t count = 0;
    double swings[SWINGS_MAX];
    for (size_t i = 0; i + CLUMP <= rows->count;
         i += CLUMP * (1 + rows->count / CLUMP / SWINGS_MAX))
        swings[count++] = swing(&rows->items[i]);
    sort_values(swings, count);
    double most = count ? STEP_SWINGS * quantile(swings, count, 0.5) : 0;
    size_t marked = 0;
    for (size_t i = CLUMP; i + CLUMP <= rows->count; i++) {
        double change = 0;
        for (size_t j = 0; j < CLUMP; j++)
            change += (rows->items[i + j].watts - rows->items[i - 1 - j].watts) / CLUMP;
        rows->items[i].at_step = fabs(change) > most;
        marked += rows->items[i].at_step;
    }
    /* So many are a slow wave, as when a loop beats with the sensor's period. */
    for (size_t i = 0; 10 * marked > rows->count && i < rows->count; i++)
        rows->items[i].at_step = false;
}

void observations_finish(struct observations *rows)
{
    if (rows->polls.count > 1)
        flush(rows);
    see(rows, INFINITY, INFINITY);
    mark_steps(rows);
}

double observations_unseen(const struct observations *rows, double from, double to)
{
    double seconds =
        rows->count ? greater(rows->items->time - GAP_STEPS * rows->step - from, 0) : 0;
    for (const struct gap *gap = rows->gaps; gap < rows->gaps + rows->gap_count; gap++) {
        double length = lesser(gap->to, to) - greater(gap->from, from);
        seconds += length > GAP_STEPS * rows->step ? length : 0;
    }
    return seconds;
}

void observations_free(struct observations *rows)
{
    free(rows->gaps);
    free(rows->items);
    free(rows->polls.items);
}
