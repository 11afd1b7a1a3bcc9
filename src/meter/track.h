/*
 * Turns one channel's raw readings into segments of energy. All the arithmetic on wraps, resets,
 * gaps and stuck or impossible values is here, for live meters and recordings alike. Time comes
 * only from the readings.
 */
#pragma once

#include "base/clock.h"
#include "meter/segment.h"
#include "sensor/channel.h"

/* A counter that updates less often than this lags enough to be worth interpolating. */
#define COARSE_PERIOD_NS (10 * MILLISECOND_NS)

enum counter_state {
    COUNTER_UNSEEN,
    COUNTER_LIVE,
    COUNTER_FROZEN, /* power stands in until it moves again */
};

/* The power readings since the last segment ended. */
struct integral {
    int64_t time_ns; /* of the latest */
    double watts;    /* NAN before the first */
    double peak_watts;
    double joules;
    double low;
    double high;
    int64_t covered_ns;
};

/* It owns nothing, so a copy is a snapshot. */
struct track {
    const struct channel *channel;
    bool slow; /* a snapshot does not read it, and holds the latest poll */
    bool started;
    bool answered; /* a reading could be used */
    bool moved;
    enum counter_state counter;
    struct edge knot; /* where the last segment ended */
    int64_t interval_ns;
    int64_t read_ns; /* how long the last usable read took */

    uint64_t count;
    uint64_t fell_by;   /* a fall that the counter may yet take back */
    int64_t changed_ns; /* when `count` was first read */
    int64_t counted_ns; /* when it was last read */
    int64_t pause_ns;   /* the longest that it has lately stood still */
    double stall_watts; /* the mean over a stall that has just ended and seemed to lose nothing */

    double watts; /* the latest power; NAN until one is known */
    int64_t anchor_ns;
    double anchor_joules;

    struct integral power;
    bool has_pending;     /* while it is set, no reading takes a short cut */
    struct tally pending; /* faults since the knot */
    struct tally total;   /* of all segments */
};

void track_init(struct track *track, const struct channel *channel);

/* Returns whether the reading ended a segment. Readings must not go back in time. */
bool track_add(struct track *track, const struct reading *reading, struct segment *segment);

/* What can be said so far of the time since the last segment. */
struct segment track_tail(const struct track *track, int64_t now_ns);

/* What lies between two snapshots of one track, each taken at the time given. */
struct tally track_difference(const struct track *first, int64_t first_ns,
                              const struct track *second, int64_t second_ns);

/* How old a fresh reading can be: the declared period, or longer if the counter says so. */
int64_t track_staleness_ns(const struct track *track);

/* Whether the counter is slow enough that its next update is worth waiting for. */
bool track_is_coarse(const struct track *track);

/* The longest time without a reading that is not a gap. */
int64_t track_silence_limit_ns(const struct track *track);
