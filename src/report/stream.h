/*
 * One channel or metric on its way through a host's time, a batch at a time. Filling a batch
 * touches nothing of another stream's, so it can be done on any thread.
 */
#pragma once

#include "analysis/regression/observations.h"
#include "recording/timeline.h"
#include "report/metrics.h"
#include "report/observer.h"

struct batch {
    struct slice *slices;
    size_t count;
    size_t segments;          /* that were read for it */
    struct bytes output;      /* the observer's */
    enum chunk_status status; /* CHUNK_FOUND while more may follow */
};

struct stream {
    struct profile *profile;
    size_t number;     /* among the host's channels, and then its metrics */
    size_t column;     /* in the interpolation */
    bool swept;        /* regions get a part of it */
    bool wants_slices; /* otherwise a batch holds only its last */
    size_t batch_size;
    struct error error;

    struct metric_stream *metric; /* NULL for a channel */

    struct timeline timeline;
    const struct observer *observer; /* of its steps, or NULL */
    struct tally *tallies;           /* for each span */
    size_t first_span;               /* that the next segment can reach */
    struct observations rows;

    struct stream *bounds; /* that gives this one's low and high, or NULL */
    char apart[128];       /* from the next stream, which another core may be filling */
};

/* `metrics` has room for all of the host's. The caller closes the stream on failure too. */
bool stream_open(struct stream *stream, struct profile *profile, size_t number,
                 struct metric_stream *metrics, size_t run_count);

/* Opens a second stream of a channel whose sensor profile widens its bounds. */
bool stream_open_bounds(struct stream *bounds, struct stream *stream);

static inline bool stream_is_bounds(const struct stream *stream)
{
    return stream->timeline.retiming.kind == RETIMING_BOUNDS;
}

/* For a regression, if it is a channel of the total. Call it before the first batch. */
void stream_keep_rows(struct stream *stream);

void stream_close(struct stream *stream);

void stream_fill(struct stream *stream, struct batch *batch);
void batch_free(struct batch *batch);

/* Once a channel has been read to its end: its part in a span, and in a region that was entered. */
struct tally stream_tally(const struct stream *stream, const struct span *span);
struct account stream_account(const struct stream *stream,
                              const struct interpolation *interpolation,
                              const struct region *region);
