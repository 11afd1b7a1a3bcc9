/* A stretch of one channel's time between two updates of its sensor, and the energy in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/number.h"

enum fault {
    FAULT_READ,    /* a read failed, or gave an impossible power */
    FAULT_JUMP,    /* the counter moved as no real power could move it */
    FAULT_STUCK,   /* the counter stood still */
    FAULT_WRAP,    /* two readings were so far apart that a wrap could lie between them */
    FAULT_SILENCE, /* no reading came */
    FAULT_COUNT,
};

/* What a stretch of time held. The tallies of adjacent stretches add up. */
struct tally {
    double joules;
    double low;
    double high;
    double unobserved_seconds;
    double suspended_seconds;
    double integrated_seconds; /* in which `joules` comes from power readings */

    /* Where both a counter and a power were read: for how long, and what the power adds. */
    double checked_seconds;
    double power_excess_joules;

    uint32_t updates; /* fresh values from the sensor */
    uint32_t gaps;    /* times that energy may have been missed */
    uint32_t faults[FAULT_COUNT];
    int error; /* the latest errno value */
};

/* Field by field, as compilers clear a whole struct with an instruction that is slow to start. */
static inline void tally_clear(struct tally *tally)
{
    tally->joules = tally->low = tally->high = 0;
    tally->unobserved_seconds = tally->suspended_seconds = tally->integrated_seconds = 0;
    tally->checked_seconds = tally->power_excess_joules = 0;
    tally->updates = tally->gaps = 0;
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        tally->faults[fault] = 0;
    tally->error = 0;
}

/* Adds `share` of the amounts in `more`, and all of its counts. */
void tally_add(struct tally *sum, const struct tally *more, double share);

/* The same for all of it. The compiler can add these several at a time. */
static inline void tally_add_whole(struct tally *restrict sum, const struct tally *restrict more)
{
    sum->joules += more->joules;
    sum->low += more->low;
    sum->high += more->high;
    sum->unobserved_seconds += more->unobserved_seconds;
    sum->suspended_seconds += more->suspended_seconds;
    sum->integrated_seconds += more->integrated_seconds;
    sum->checked_seconds += more->checked_seconds;
    sum->power_excess_joules += more->power_excess_joules;
    sum->updates += more->updates;
    sum->gaps += more->gaps;
#pragma GCC unroll 8
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        sum->faults[fault] += more->faults[fault];
    if (more->error)
        sum->error = more->error;
}

/* A value was read at `ns`, and describes a moment between `earliest_ns` and then. */
struct edge {
    int64_t earliest_ns;
    int64_t ns;
};

struct segment {
    struct edge start;
    struct edge end;
    double max_watts; /* that any part of it is taken to reach */
    struct tally tally;
    double last_watts; /* set by a timeline: the reading at its end, if it is integrated */
};

/* A segment in which nothing was observed. */
struct segment segment_gap(struct edge start, struct edge end, double max_watts);

/* What it takes to cut a segment into portions. */
struct whole {
    double length_ns;
    double widest_ns; /* from the earliest start to the end */
    double joules;
    double low;
    double high;
    double max_joules_per_ns;
};

static inline struct whole segment_whole(const struct segment *segment, double max_watts)
{
    return (struct whole){(double)(segment->end.ns - segment->start.ns),
                          (double)(segment->end.ns - segment->start.earliest_ns),
                          segment->tally.joules,
                          segment->tally.low,
                          segment->tally.high,
                          max_watts * 1e-9};
}

struct portion {
    double share;
    double joules;
    double low;
    double high;
};

/*
 * The part of a segment that some set of times holds. That set covers `covered_ns` of the time
 * between the two reads, and `widest_ns` of the time from the earliest start to the end.
 */
static inline struct portion portion_of(const struct whole *whole, int64_t covered_ns,
                                        int64_t widest_ns)
{
    double outside_ns = whole->widest_ns - (double)widest_ns;
    struct portion portion;
    portion.share = whole->length_ns > 0 ? (double)covered_ns / whole->length_ns : outside_ns <= 0;
    portion.joules = portion.share * whole->joules;
    /* The rest of the segment can have used no more than the largest power, and no less than 0. */
    portion.low = clamp(whole->low - whole->max_joules_per_ns * outside_ns, 0, portion.joules);
    portion.high =
        greater(lesser(whole->high, whole->max_joules_per_ns * (double)widest_ns), portion.joules);
    return portion;
}

/* Whether all that the segment can hold was used between two times. */
static inline bool segment_lies_between(const struct segment *segment, int64_t from_ns,
                                        int64_t to_ns)
{
    return segment->start.earliest_ns >= from_ns && segment->end.ns < to_ns &&
           segment->start.ns < segment->end.ns;
}

/*
 * Adds the part of the segment that lies between two times. With `whole_steps`, which suits times
 * at which a prompt counter was read, a step counts in full if it was seen between them.
 */
void segment_add_between(const struct segment *segment, int64_t from_ns, int64_t to_ns,
                         bool whole_steps, struct tally *sum);
