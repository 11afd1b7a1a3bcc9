/* A stretch of one channel's time between two updates of its sensor, and the energy in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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

/* Adds `share` of the amounts in `more`, and all of its counts. */
void tally_add(struct tally *sum, const struct tally *more, double share);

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
};

/* A segment in which nothing was observed. */
struct segment segment_gap(struct edge start, struct edge end, double max_watts);

/*
 * The part of a segment that some set of times holds. That set covers `covered_ns` of the time
 * between the two reads, and `widest_ns` of the time from the earliest start to the end.
 */
struct portion {
    double share;
    double joules;
    double low;
    double high;
};

struct portion segment_portion(const struct segment *segment, int64_t covered_ns, int64_t widest_ns,
                               double max_watts);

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
