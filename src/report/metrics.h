/* Sums up a host's metrics as they are replayed, and relates them to its power. */
#pragma once

#include "analysis/interpolation.h"
#include "recording/metric_line.h"
#include "report/profile.h"

struct metric_stream {
    struct metric_line line;
    const struct host *host;
    size_t run_count;
    size_t first_run; /* that the next step can reach */
    int64_t reached_ns;
    struct metric_step step;
    bool has_held; /* it waits behind the time before the first reading */

    struct bins bins;
    double amount;      /* in the runs: the count, or the level times its seconds */
    double seen_amount; /* the part of a count that was not scaled up */
    double known_seconds;
    double unknown_seconds;
    double least;
    double most;
    uint64_t steps;
    bool scaled;
};

/* The caller closes it on failure too. */
bool metric_stream_open(struct metric_stream *stream, const struct profile *profile, size_t metric,
                        size_t run_count);
void metric_stream_close(struct metric_stream *stream);

/* Segments that cover all the host's time, with the amount in place of energy. */
enum chunk_status metric_stream_next(struct metric_stream *stream, struct segment *segment,
                                     struct error *error);

/* Adds a host's metrics to the summary, one for each name. */
bool metrics_keep(struct summary *summary, const struct profile *profile,
                  struct metric_stream *streams);

/* Adds what a region got of a metric that has been kept. */
bool metrics_add_share(struct summary *summary, struct summary_region *region,
                       const struct metric *metric, const struct account *account);
