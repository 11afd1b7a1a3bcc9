/*
 * Gives regions their energy by interpolating between a sensor's updates, with bounds that hold
 * however the power was spread between them. It sweeps through time once: for each segment of a
 * channel, call interpolation_near_end and interpolation_end when the tree has reached those times.
 */
#pragma once

#include "analysis/tree.h"
#include "meter/segment.h"
#include "meter/usage.h"

/* One region on one channel. */
struct account {
    /* The region's covered time at the edges of the current segment. */
    int64_t at_earliest_start_ns;
    int64_t at_start_ns;
    int64_t at_earliest_end_ns;

    double joules;
    double low;
    double high;
    int64_t covered_ns;
    int64_t resolved_ns; /* of that, in segments that the region all but fills */
    bool incomplete;
    bool integrated;
};

/* Zero it, and set `tree` and `channel_count`. */
struct interpolation {
    struct tree *tree;
    size_t channel_count;
    struct account **accounts; /* by the region's number, and then by channel */
    size_t region_count;
};

/* At the segment's `end.earliest_ns`. */
void interpolation_near_end(struct interpolation *interpolation, size_t channel,
                            const struct segment *segment);

/* At the segment's `end.ns`. */
void interpolation_end(struct interpolation *interpolation, size_t channel,
                       const struct segment *segment, double max_watts);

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
