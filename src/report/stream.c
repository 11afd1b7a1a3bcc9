#include "report/stream.h"

#include <stdlib.h>
#include <string.h>

/* All of a host's batches together stay within a processor's cache. */
#define SLICES_AT_ONCE 4096
/* All of a step's count may have come at any one moment of it. */
#define ANY_RATE 1e100
#define LEAST_BATCH_SIZE 32
#define MOST_BATCH_SIZE 512
/* A batch that holds nothing of its segments only costs its handing over. */
#define EMPTY_BATCH_SIZE 8192
#define SMEARS_TO_RESOLVE 2

bool stream_open(struct stream *stream, struct profile *profile, size_t number,
                 struct metric_stream *metrics, size_t run_count)
{
    const struct host *host = profile->host;
    size_t channel_count = host->inventory.channel_count;
    size_t share = SLICES_AT_ONCE / (channel_count + host->metric_count);
    *stream = (struct stream){.profile = profile,
                              .number = number,
                              .swept = true,
                              .batch_size =
                                  (size_t)clamp((double)share, LEAST_BATCH_SIZE, MOST_BATCH_SIZE)};
    if (number >= channel_count) {
        stream->metric = &metrics[number - channel_count];
        return metric_stream_open(stream->metric, profile, number - channel_count, run_count);
    }
    stream->timeline = timeline_open(host, &host->inventory.channels[number]);
    stream->swept = stream->timeline.channel->in_total;
    stream->tallies = calloc(host->span_count, sizeof *stream->tallies);
    return stream->tallies != NULL;
}

bool stream_open_bounds(struct stream *bounds, struct stream *stream)
{
    const struct host *host = stream->timeline.host;
    *bounds = (struct stream){
        .swept = stream->swept,
        .batch_size = stream->batch_size,
        .timeline = timeline_open_bounds(host, stream->timeline.channel),
        .tallies = calloc(host->span_count, sizeof *bounds->tallies),
    };
    stream->bounds = bounds;
    return bounds->tallies != NULL;
}

static void add_row(void *rows, int64_t asked_ns, int64_t time_ns, double value)
{
    observations_add(rows, asked_ns, time_ns, value);
}

/* Several writers' estimates are of different commands, and no one series. */
void stream_keep_rows(struct stream *stream)
{
    struct timeline *timeline = &stream->timeline;
    if (!stream->swept || stream->metric || stream_is_bounds(stream) ||
        (timeline->channel->estimated && timeline->host->part_count > 1))
        return;
    stream->rows =
        (struct observations){timeline->host->start_ns, timeline->channel->count_joules > 0};
    timeline->on_read = add_row;
    timeline->context = &stream->rows;
}

void stream_close(struct stream *stream)
{
    if (stream->metric)
        metric_stream_close(stream->metric);
    timeline_close(&stream->timeline);
    observations_free(&stream->rows);
    free(stream->tallies);
}

static void tell_step(const struct stream *stream, const struct segment *segment,
                      const struct span *span, bool prompt, struct batch *batch)
{
    struct step step;
    if (step_of(segment, span, prompt, &step))
        stream->observer->on_step(stream->observer->context, stream->number, &step, &batch->output);
}

static void cut_to_spans(struct stream *stream, const struct segment *segment, struct batch *batch)
{
    const struct host *host = stream->timeline.host;
    bool prompt = timeline_is_prompt(&stream->timeline);
    while (stream->first_span + 1 < host->span_count &&
           host->spans[stream->first_span].end_ns < segment->start.earliest_ns)
        stream->first_span++;
    for (size_t i = stream->first_span;
         i < host->span_count && host->spans[i].start_ns <= segment->end.ns; i++) {
        const struct span *span = &host->spans[i];
        segment_add_between(segment, span->start_ns, span->end_ns, prompt, &stream->tallies[i]);
        if (stream->observer)
            tell_step(stream, segment, span, prompt, batch);
    }
}

static bool is_full(const struct stream *stream, const struct batch *batch)
{
    return batch->segments ==
           (stream->wants_slices || stream->observer ? stream->batch_size : EMPTY_BATCH_SIZE);
}

static struct slice *next_slice(const struct stream *stream, struct batch *batch)
{
    batch->segments++;
    batch->count = stream->wants_slices ? batch->segments : 1;
    return &batch->slices[batch->count - 1];
}

static enum chunk_status fill_from_channel(struct stream *stream, struct batch *batch)
{
    const double max_watts = stream->timeline.channel->max_watts;
    for (struct segment segment; !is_full(stream, batch);) {
        enum chunk_status status = timeline_next(&stream->timeline, &segment, &stream->error);
        if (status != CHUNK_FOUND)
            return status;
        const struct span *span = &stream->timeline.host->spans[stream->first_span];
        if (segment_lies_between(&segment, span->start_ns, span->end_ns)) {
            tally_add_whole(&stream->tallies[stream->first_span], &segment.tally);
            if (stream->observer)
                tell_step(stream, &segment, span, false, batch);
        } else {
            cut_to_spans(stream, &segment, batch);
        }
        if (stream->profile)
            profile_add(stream->profile, stream->number, &segment);
        slice_set(next_slice(stream, batch), stream->column, &segment, max_watts);
    }
    return CHUNK_FOUND;
}

static enum chunk_status fill_from_metric(struct stream *stream, struct batch *batch)
{
    for (struct segment segment; !is_full(stream, batch);) {
        enum chunk_status status = metric_stream_next(stream->metric, &segment, &stream->error);
        if (status != CHUNK_FOUND)
            return status;
        slice_set(next_slice(stream, batch), stream->column, &segment, ANY_RATE);
    }
    return CHUNK_FOUND;
}

void stream_fill(struct stream *stream, struct batch *batch)
{
    if (!batch->slices)
        batch->slices =
            malloc((stream->wants_slices ? stream->batch_size : 1) * sizeof *batch->slices);
    /* Taking its memory back from the other core is much faster at once than line by line. */
    if (batch->slices)
        memset(batch->slices, 0, batch->count * sizeof *batch->slices);
    if (batch->output.data)
        memset(batch->output.data, 0, batch->output.size);
    batch->output.size = 0;
    batch->count = batch->segments = 0;
    if (batch->slices)
        batch->status =
            stream->metric ? fill_from_metric(stream, batch) : fill_from_channel(stream, batch);
    if (!batch->slices || batch->output.failed) {
        fail_memory(&stream->error);
        batch->status = CHUNK_FAILED;
    }
}

/* At each end of a stretch of time, a filter holds back anything from nothing to its most. */
static void allow_for_filter(const struct stream *stream, uint64_t stretches, int64_t length_ns,
                             double *low, double *high)
{
    double held_joules = (double)stretches * stream->timeline.retiming.delay.held_joules;
    double most_joules = stream->timeline.channel->max_watts * ns_to_seconds(length_ns);
    *low = greater(*low - held_joules, 0);
    *high = lesser(*high + held_joules, most_joules);
}

struct tally stream_tally(const struct stream *stream, const struct span *span)
{
    struct tally tally = stream->tallies[span->number];
    if (!stream->bounds)
        return tally;
    struct tally bounds = stream->bounds->tallies[span->number];
    allow_for_filter(stream, 1, span->end_ns - span->start_ns, &bounds.low, &bounds.high);
    tally.low = lesser(bounds.low, tally.joules);
    tally.high = greater(bounds.high, tally.joules);
    return tally;
}

struct account stream_account(const struct stream *stream,
                              const struct interpolation *interpolation,
                              const struct region *region)
{
    struct account account = *interpolation_account(interpolation, region, stream->column);
    if (!stream->bounds)
        return account;
    struct account bounds = *interpolation_account(interpolation, region, stream->bounds->column);
    allow_for_filter(stream, region->stretches, region->covered_ns, &bounds.low, &bounds.high);
    account.low = lesser(bounds.low, account.joules);
    account.high = greater(bounds.high, account.joules);
    /* Filling a sensor's steps is not enough where each is a blur of many. */
    double blurred_ns =
        (double)region->stretches * (double)stream->timeline.retiming.delay.smear_ns;
    if ((double)region->covered_ns < SMEARS_TO_RESOLVE * blurred_ns &&
        !account_is_resolved(&bounds))
        account.resolved_ns = 0;
    return account;
}

void batch_free(struct batch *batch)
{
    free(batch->slices);
    free(batch->output.data);
}
