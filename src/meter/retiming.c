#include "meter/retiming.h"

#include "base/clock.h"

/* So small a part of the whole time may be filled in, however long it is. */
#define CARRIED_PART 50

static bool can_carry(const struct retiming *retiming, int64_t length_ns)
{
    return length_ns <= greater_ns(retiming->delay.carry_ns + retiming->interval_ns,
                                   (retiming->end_ns - retiming->start_ns) / CARRIED_PART);
}

/* A counter's update lies midway between the poll that saw it and the one before. */
static int64_t guess_ns(const struct retiming *retiming, struct edge edge)
{
    int64_t interval_ns = retiming->interval_ns;
    int64_t unsure_ns = edge.ns - edge.earliest_ns;
    if (interval_ns > 0)
        unsure_ns = lesser_ns(unsure_ns, interval_ns);
    bool counter = retiming->channel->count_joules > 0;
    return edge.ns - retiming->delay.shift_ns - (counter ? unsure_ns / 2 : 0);
}

/* The energy that a first-order filter holds back is its time constant times its reading. */
static void undo_filter(struct retiming *retiming, struct segment *segment)
{
    struct tally *tally = &segment->tally;
    double before = retiming->reading_watts;
    retiming->reading_watts = tally->gaps ? NAN : segment->last_watts;
    double more_joules = retiming->delay.undo_seconds * (retiming->reading_watts - before);
    if (isnan(more_joules))
        return;
    /* Noise must not make a step impossible, nor change the energy by being cut off. */
    double joules = tally->joules + more_joules - retiming->owed_joules;
    double seconds = ns_to_seconds(segment->end.ns - segment->start.ns);
    tally->joules =
        clamp(joules, 0, greater(retiming->channel->max_watts * seconds, tally->joules));
    retiming->owed_joules = tally->joules - joules;
}

static void add_to_guess(struct retiming *retiming, struct segment *segment)
{
    struct tally *tally = &segment->tally;
    int64_t shown_ns = segment->end.ns - segment->start.ns;
    int64_t start_ns = retiming->reached.ns;
    if (!retiming->started) {
        start_ns = guess_ns(retiming, segment->start);
        if (retiming->has_first_gap)
            start_ns = greater_ns(start_ns, retiming->start_ns);
        retiming->watts = retiming->reading_watts = NAN;
    }
    int64_t end_ns = greater_ns(guess_ns(retiming, segment->end), start_ns);
    /* With a negative lag, nothing shows the first moments, and the first power stands in. */
    if (!retiming->started && start_ns > retiming->start_ns) {
        if (end_ns > start_ns)
            tally->joules *= (double)(end_ns - retiming->start_ns) / (double)(end_ns - start_ns);
        start_ns = retiming->start_ns;
    }
    /* The sliver between a poll and a run's last read tells the power poorly. */
    bool sliver = 4 * shown_ns < 3 * retiming->interval_ns && !isnan(retiming->watts);
    if (tally->gaps)
        retiming->watts = NAN;
    else if (tally->updates && end_ns > start_ns && !sliver)
        retiming->watts = tally->joules / ns_to_seconds(end_ns - start_ns);
    if (retiming->delay.undo_seconds > 0)
        undo_filter(retiming, segment);
    if (shown_ns > 0) {
        double stretch = (double)(end_ns - start_ns) / (double)shown_ns;
        tally->unobserved_seconds *= stretch;
        tally->integrated_seconds *= stretch;
    }
    tally->low = lesser(tally->low, tally->joules);
    tally->high = greater(tally->high, tally->joules);
    segment->start = (struct edge){start_ns, start_ns};
    segment->end = retiming->reached = (struct edge){end_ns, end_ns};
}

static bool finish_guess(const struct retiming *retiming, struct segment *segment)
{
    if (retiming->reached.ns >= retiming->end_ns)
        return false;
    struct edge end = {retiming->end_ns, retiming->end_ns};
    *segment = segment_gap(retiming->reached, end, retiming->channel->max_watts);
    segment->last_watts = retiming->watts;
    if (!isnan(retiming->watts) && can_carry(retiming, end.ns - retiming->reached.ns))
        segment->tally = (struct tally){
            .joules = retiming->watts * segment->tally.unobserved_seconds,
            .high = segment->tally.high,
        };
    return true;
}

static struct edge widened(const struct delay *delay, struct edge edge)
{
    return (struct edge){edge.earliest_ns - delay->most_ns, edge.ns - delay->least_ns};
}

static void release(struct retiming *retiming, struct edge end, struct segment *segment)
{
    const struct tally *held = &retiming->held;
    *segment = (struct segment){
        .start = retiming->reached,
        .end = end,
        .max_watts = retiming->channel->max_watts,
        .tally = {.joules = held->low, .low = held->low, .high = held->high},
    };
    segment->tally.updates = held->updates;
    segment->tally.gaps = held->gaps;
    retiming->reached = end;
    retiming->held = (struct tally){0};
}

static bool add_to_bounds(struct retiming *retiming, struct segment *segment)
{
    const struct delay *delay = &retiming->delay;
    double max_watts = retiming->channel->max_watts;
    struct tally *held = &retiming->held;
    if (!retiming->started) {
        struct edge start = widened(delay, segment->start);
        retiming->reached = start;
        if (start.ns > retiming->start_ns) {
            held->high = max_watts * ns_to_seconds(start.ns - retiming->start_ns);
            retiming->reached.ns = retiming->start_ns;
            retiming->reached.earliest_ns = lesser_ns(start.earliest_ns, retiming->start_ns);
        }
        held->high += delay->unobserved_share * max_watts *
                      ns_to_seconds(segment->start.ns - segment->start.earliest_ns);
    }
    double unobserved_joules =
        delay->unobserved_share * max_watts * ns_to_seconds(segment->end.ns - segment->start.ns);
    held->low += delay->low_factor * segment->tally.low;
    held->high += delay->high_factor * segment->tally.high + unobserved_joules;
    held->updates += segment->tally.updates;
    held->gaps += segment->tally.gaps;
    struct edge end = widened(delay, segment->end);
    if (end.earliest_ns < retiming->reached.ns || end.ns - retiming->reached.ns < delay->smear_ns)
        return false;
    release(retiming, end, segment);
    return true;
}

static bool finish_bounds(struct retiming *retiming, struct segment *segment)
{
    const struct delay *delay = &retiming->delay;
    struct edge last = widened(delay, retiming->shown);
    if (retiming->reached.earliest_ns >= retiming->end_ns)
        return false;
    int64_t unshown_ns = retiming->end_ns - (retiming->shown.earliest_ns - delay->most_ns);
    retiming->held.high += retiming->channel->max_watts * ns_to_seconds(greater_ns(unshown_ns, 0));
    int64_t end_ns = greater_ns(retiming->end_ns, last.ns);
    release(retiming, (struct edge){end_ns, end_ns}, segment);
    return true;
}

bool retiming_begin(struct retiming *retiming, struct segment *segment)
{
    if (retiming->started || retiming->has_first_gap || retiming->kind != RETIMING_GUESS ||
        can_carry(retiming, -retiming->delay.shift_ns))
        return false;
    retiming->has_first_gap = true;
    struct edge start = {retiming->start_ns, retiming->start_ns};
    retiming->start_ns = lesser_ns(start.ns - retiming->delay.shift_ns, retiming->end_ns);
    struct edge end = {retiming->start_ns, retiming->start_ns};
    *segment = segment_gap(start, end, retiming->channel->max_watts);
    segment->last_watts = NAN;
    return true;
}

bool retiming_add(struct retiming *retiming, struct segment *segment, int64_t interval_ns)
{
    bool ready = true;
    retiming->shown = segment->end;
    retiming->interval_ns = interval_ns;
    if (retiming->kind == RETIMING_GUESS)
        add_to_guess(retiming, segment);
    else
        ready = add_to_bounds(retiming, segment);
    retiming->started = true;
    return ready;
}

bool retiming_finish(struct retiming *retiming, struct segment *segment)
{
    if (retiming->finished || !retiming->started)
        return false;
    retiming->finished = true;
    return retiming->kind == RETIMING_GUESS ? finish_guess(retiming, segment)
                                            : finish_bounds(retiming, segment);
}
