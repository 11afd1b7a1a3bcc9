/*
 * Moves a channel's segments from the time at which its sensor showed the energy to the time at
 * which it was used. One pass gives the best guess. Another gives the bounds, in segments that are
 * as long as the doubt about their edges. Both take and give segments that adjoin.
 */
#pragma once

#include "meter/delay.h"
#include "meter/segment.h"

enum retiming_kind {
    RETIMING_NONE,
    RETIMING_GUESS,
    RETIMING_BOUNDS,
};

/* Zero it, and set the first group. */
struct retiming {
    enum retiming_kind kind;
    struct delay delay;
    const struct channel *channel;
    int64_t start_ns; /* of the time that the results must cover */
    int64_t end_ns;

    bool has_first_gap;
    bool started;
    bool finished;
    int64_t interval_ns; /* between polls */
    struct edge shown;   /* where the last segment that was taken ended, in the sensor's time */
    struct edge reached; /* where the last one that was given did */
    struct tally held;   /* of the bounds: what lies between the two */
    double watts;        /* of the guess: the latest power, or NAN after a gap */
    double reading_watts;
    double owed_joules; /* that undoing a filter has yet to take off, or if negative to add */
};

/* Before the first: a gap, if the lag is so far below zero that nothing shows the start. */
bool retiming_begin(struct retiming *retiming, struct segment *segment);

/* Returns whether `segment` now holds one to give. `interval_ns` is the time between polls. */
bool retiming_add(struct retiming *retiming, struct segment *segment, int64_t interval_ns);

/* After the last: the time that the sensor has not shown yet, if there is any. */
bool retiming_finish(struct retiming *retiming, struct segment *segment);
