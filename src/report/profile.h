/* One host's power over the runs, coarse enough to keep: for the graph, and for correlations. */
#pragma once

#include "analysis/bins.h"
#include "recording/host.h"
#include "report/summary.h"

struct profile_channel {
    struct bins bins; /* only a channel of the total has any */
    uint64_t steps;
    int64_t steps_ns;
    char apart[64]; /* from the next channel's, which another core may be writing */
};

struct profile {
    const struct host *host;
    struct grid grid; /* on the host's clock */
    struct profile_channel *channels;
};

/* From the first run's start to the last one's end, on the recording's axis. */
struct span profile_extent(const struct recording *recording);

/* The caller frees it on failure too. */
bool profile_init(struct profile *profile, const struct host *host, struct span extent);
void profile_free(struct profile *profile);

static inline void profile_add(struct profile *profile, size_t channel,
                               const struct segment *segment)
{
    struct profile_channel *entry = &profile->channels[channel];
    if (!entry->bins.items || segment->tally.gaps || !segment->tally.updates)
        return;
    bins_add(&entry->bins, segment->start.ns, segment->end.ns, segment->tally.joules);
    entry->steps++;
    entry->steps_ns += segment->end.ns - segment->start.ns;
}

/* The total's power over some bins; NAN if a channel has a gap there. */
double profile_watts(const struct profile *profile, size_t first, size_t count);

/* The shortest time that all of the total's channels can tell. */
int64_t profile_resolution_ns(const struct profile *profile);

void profile_fill_graph(const struct profile *profile, size_t channel,
                        struct summary_channel *entry);
