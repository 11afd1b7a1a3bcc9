#include "report/sweep.h"

#include <stdlib.h>

#include "report/read_ahead.h"
#include "report/tour.h"

#define PREFETCHED_SLICES 3

/* Where one stream stands. */
struct place {
    int64_t tick_ns; /* when the interpolation is next to hear of it; INT64_MAX at its end */
    bool near_end;   /* that is the slice's earliest end */
    const struct slice *slice;
    size_t next;
    struct batch batch;
};

struct sweep {
    const struct summary *summary;
    struct interpolation *interpolation;
    const struct observer *observer;
    struct error *error;
    struct read_ahead ahead;
    bool has_events;
    size_t count;
    struct place *places;
    int64_t tick_ns; /* the earliest of theirs */
    const struct slice **nearing;
    const struct slice **ending;
};

/*
 * A channel outside the total has no part in regions, so it is read to its end at once. Without
 * events none has, and a batch's last slice is enough for the streams to keep pace.
 */
static bool refill(struct sweep *sweep, struct place *place)
{
    size_t number = (size_t)(place - sweep->places);
    const struct stream *stream = &sweep->ahead.streams[number];
    while (place->next == place->batch.count && place->batch.status == CHUNK_FOUND) {
        read_ahead_take(&sweep->ahead, number, &place->batch);
        if (place->batch.output.size > 0)
            sweep->observer->on_batch(sweep->observer->context, number, &place->batch.output);
        place->next = stream->swept || !sweep->has_events ? 0 : place->batch.count;
    }
    if (place->batch.status == CHUNK_FAILED)
        *sweep->error = stream->error;
    return place->batch.status != CHUNK_FAILED;
}

static bool move_on(struct sweep *sweep, struct place *place)
{
    if (place->next == place->batch.count) {
        place->tick_ns = INT64_MAX;
        if (!refill(sweep, place))
            return false;
        if (place->next == place->batch.count)
            return true;
    }
    place->slice = &place->batch.slices[place->next++];
    /* Another core wrote them. */
    if (place->next + PREFETCHED_SLICES < place->batch.count)
        __builtin_prefetch(&place->slice[PREFETCHED_SLICES].abrupt);
    place->near_end = !place->slice->abrupt;
    place->tick_ns = place->near_end ? place->slice->end.earliest_ns : place->slice->end.ns;
    return true;
}

static void tell_due(struct sweep *sweep, int64_t now_ns)
{
    size_t nearing = 0;
    size_t ending = 0;
    for (struct place *place = sweep->places; place < sweep->places + sweep->count; place++) {
        if (place->tick_ns == now_ns && place->near_end) {
            sweep->nearing[nearing++] = place->slice;
            place->near_end = false;
            place->tick_ns = place->slice->end.ns;
        }
        if (place->tick_ns == now_ns)
            sweep->ending[ending++] = place->slice;
    }
    if (nearing)
        interpolation_near_end(sweep->interpolation, sweep->nearing, nearing, now_ns);
    if (ending)
        interpolation_end(sweep->interpolation, sweep->ending, ending, now_ns);
}

static bool move_due_on(struct sweep *sweep, int64_t now_ns)
{
    int64_t next_ns = INT64_MAX;
    for (struct place *place = sweep->places; place < sweep->places + sweep->count; place++) {
        if (place->tick_ns == now_ns && !move_on(sweep, place))
            return false;
        next_ns = lesser_ns(next_ns, place->tick_ns);
    }
    sweep->tick_ns = next_ns;
    return true;
}

static bool advance_to(void *context, int64_t time_ns)
{
    struct sweep *sweep = context;
    while (sweep->tick_ns < time_ns) {
        tell_due(sweep, sweep->tick_ns);
        if (!move_due_on(sweep, sweep->tick_ns))
            return false;
    }
    return true;
}

static bool sweep_runs(struct sweep *sweep, const struct host *host, const struct inquiry *inquiry)
{
    struct tour tour;
    struct escort escort = {&sweep->tick_ns, advance_to, sweep};
    bool ok = tour_open(&tour, inquiry->supply, host, sweep->error);
    sweep->has_events = tour.status == CHUNK_FOUND;
    for (size_t i = 0; sweep->has_events && i < sweep->count; i++) {
        struct stream *stream = &sweep->ahead.streams[i];
        stream->wants_slices = stream->swept;
        if (!inquiry->no_regression)
            stream_keep_rows(stream);
    }
    ok = ok && move_due_on(sweep, 0) &&
         tour_run(&tour, sweep->interpolation->tree, sweep->summary->run_count, &escort);
    tour_close(&tour);
    return ok && advance_to(sweep, INT64_MAX);
}

bool sweep_host(const struct host *host, struct stream *streams, size_t count,
                struct interpolation *interpolation, const struct summary *summary,
                const struct inquiry *inquiry, struct error *error)
{
    const struct observer *observer = &inquiry->observer;
    struct sweep sweep = {
        summary,
        interpolation,
        observer,
        error,
        .count = count,
        .places = calloc(count, sizeof *sweep.places),
        .nearing = calloc(count, sizeof(struct slice *)),
        .ending = calloc(count, sizeof(struct slice *)),
    };
    for (size_t i = 0; i < count; i++) {
        if (observer->on_step && !stream_is_bounds(&streams[i]))
            streams[i].observer = observer;
        if (streams[i].swept)
            streams[i].column = interpolation->channel_count++;
    }
    bool ok = read_ahead_open(&sweep.ahead, streams, count) && sweep.places && sweep.nearing &&
              sweep.ending;
    ok = ok ? sweep_runs(&sweep, host, inquiry) : fail_memory(error);
    read_ahead_close(&sweep.ahead);
    for (size_t i = 0; sweep.places && i < count; i++)
        batch_free(&sweep.places[i].batch);
    free(sweep.places);
    free(sweep.nearing);
    free(sweep.ending);
    return ok;
}
