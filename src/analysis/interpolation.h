/*
 * Gives regions their energy by interpolating between a sensor's updates, with bounds that hold
 * however the power was spread between them. It sweeps through time once: for each segment of a
 * channel, call interpolation_near_end and interpolation_end when the tree has reached those times.
 */
#pragma once

#include <math.h>

#include "analysis/tree.h"
#include "meter/segment.h"
#include "meter/usage.h"

enum {
    DOUBT_GAP = 1,
    DOUBT_INTEGRATED = 2, /* the energy comes from power readings */
};

/* One region on one channel. */
struct account {
    /* The region's covered time at the edges of the current segment. */
    int64_t at_earliest_start_ns;
    int64_t at_start_ns;
    int64_t at_earliest_end_ns;
    double shared_at_start_ns;

    double joules;
    double low;
    double high;
    double charged_joules; /* by its share of each moment */
    int64_t covered_ns;
    int64_t resolved_ns; /* of that, in segments that the region all but fills */
    unsigned doubts;
};

/* Zero it, and set `tree` and `channel_count`. */
struct interpolation {
    struct tree *tree;
    size_t channel_count;
    struct account **accounts; /* by the region's number, and then by channel */
    size_t region_count;
};

/* A channel's current segment. */
struct slice {
    size_t channel;
    struct edge end;
    struct whole whole;
    double joules_per_ns;
    double resolving_share; /* a region that covers this much of it has its own figure */
    bool abrupt; /* its earliest end is its start, so it needs no interpolation_near_end */
    unsigned doubts;
};

/* A segment's energy is as good as the region's own once the region covers this share of it. */
#define RESOLVING_SHARE 0.9

static inline void slice_set(struct slice *slice, size_t channel, const struct segment *segment,
                             double max_watts)
{
    const struct tally *tally = &segment->tally;
    slice->channel = channel;
    slice->end = segment->end;
    slice->whole = segment_whole(segment, max_watts);
    slice->joules_per_ns = slice->whole.length_ns > 0 ? tally->joules / slice->whole.length_ns : 0;
    slice->resolving_share = segment->max_watts > 0 ? RESOLVING_SHARE : 0;
    if (!tally->updates || tally->gaps)
        slice->resolving_share = INFINITY;
    slice->abrupt = segment->end.earliest_ns == segment->start.ns;
    slice->doubts =
        (tally->gaps ? DOUBT_GAP : 0) | (tally->integrated_seconds > 0 ? DOUBT_INTEGRATED : 0);
}

/* For segments whose `end.earliest_ns` is now. Channels that are read together come together. */
void interpolation_near_end(struct interpolation *interpolation, const struct slice *const *slices,
                            size_t count, int64_t now_ns);

/* For segments whose `end.ns` is now. */
void interpolation_end(struct interpolation *interpolation, const struct slice *const *slices,
                       size_t count, int64_t now_ns);

/* NULL for a region that was never entered. */
const struct account *interpolation_account(const struct interpolation *interpolation,
                                            const struct region *region, size_t channel);

static inline bool account_is_resolved(const struct account *account)
{
    return account->covered_ns > 0 && 2 * account->resolved_ns >= account->covered_ns;
}

/* Its joules are unknown unless at least half of the region's time is resolved. */
struct figure account_figure(const struct account *account, const struct channel *channel);

void interpolation_free(struct interpolation *interpolation);
