#include "report/read_ahead.h"

#include <stdlib.h>

/* Fewer take some milliseconds, and are not worth a thread. */
#define SLICES_FOR_THREAD 50000

bool read_ahead_open(struct read_ahead *ahead, struct stream *streams, size_t count)
{
    *ahead = (struct read_ahead){streams, count, .spares = calloc(count, sizeof *ahead->spares)};
    monitor_init(&ahead->monitor);
    return ahead->spares != NULL;
}

/* Fills an empty spare, from `first` on, or else waits for a change. */
static void fill_or_wait(struct read_ahead *ahead, size_t first)
{
    for (size_t i = 0; i < ahead->count; i++) {
        size_t number = (first + i) % ahead->count;
        struct spare *spare = &ahead->spares[number];
        if (spare->state != SPARE_EMPTY)
            continue;
        spare->state = SPARE_FILLING;
        /* In place, it would share a cache line with the one that the other core fills. */
        struct batch batch = spare->batch;
        monitor_leave(&ahead->monitor);
        stream_fill(&ahead->streams[number], &batch);
        monitor_enter(&ahead->monitor);
        *spare = (struct spare){batch, SPARE_FULL};
        monitor_notify(&ahead->monitor);
        return;
    }
    monitor_wait(&ahead->monitor, clock_now_ns() + SECOND_NS);
}

static void *run(void *argument)
{
    struct read_ahead *ahead = argument;
    monitor_enter(&ahead->monitor);
    for (size_t turn = 0; !ahead->stopping; turn++)
        fill_or_wait(ahead, turn);
    monitor_leave(&ahead->monitor);
    return NULL;
}

/* The caller fills batches too rather than wait, so it needs no thread, and shares the work. */
void read_ahead_take(struct read_ahead *ahead, size_t stream, struct batch *batch)
{
    struct spare *spare = &ahead->spares[stream];
    monitor_enter(&ahead->monitor);
    while (spare->state != SPARE_FULL)
        fill_or_wait(ahead, stream);
    struct batch full = spare->batch;
    *spare = (struct spare){*batch, full.status == CHUNK_FOUND ? SPARE_EMPTY : SPARE_ENDED};
    monitor_notify(&ahead->monitor);
    monitor_leave(&ahead->monitor);
    *batch = full;
    ahead->taken += full.segments;
    if (!ahead->tried && ahead->taken > SLICES_FOR_THREAD) {
        ahead->tried = true;
        ahead->running = thread_start(&ahead->thread, run, ahead, &(struct error){0});
    }
}

void read_ahead_close(struct read_ahead *ahead)
{
    monitor_enter(&ahead->monitor);
    ahead->stopping = true;
    monitor_notify(&ahead->monitor);
    monitor_leave(&ahead->monitor);
    if (ahead->running)
        pthread_join(ahead->thread, NULL);
    for (size_t i = 0; ahead->spares && i < ahead->count; i++)
        batch_free(&ahead->spares[i].batch);
    free(ahead->spares);
    monitor_destroy(&ahead->monitor);
}
