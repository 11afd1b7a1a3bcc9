#include "recording/kernel_queue.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"
#include "recording/samples.h"

struct kernel_chunk {
    int64_t start_ns; /* of its next kernel */
    bool loaded;
    struct cursor cursor;
    struct scanner rest; /* what follows that start */
};

struct kernel_queue kernel_queue_open(const struct part *part)
{
    return (struct kernel_queue){part, part_cursor(part)};
}

static void drop_earliest(struct kernel_queue *queue)
{
    struct kernel_chunk *chunk = queue->chunks[--queue->count];
    cursor_close(&chunk->cursor);
    free(chunk);
}

void kernel_queue_close(struct kernel_queue *queue)
{
    while (queue->count > 0)
        drop_earliest(queue);
    free(queue->chunks);
    cursor_close(&queue->scout);
}

static void sort_last(struct kernel_queue *queue)
{
    struct kernel_chunk *chunk = queue->chunks[queue->count - 1];
    size_t at = queue->count - 1;
    for (; at > 0 && queue->chunks[at - 1]->start_ns < chunk->start_ns; at--)
        queue->chunks[at] = queue->chunks[at - 1];
    queue->chunks[at] = chunk;
}

static bool scout(struct kernel_queue *queue, struct error *error)
{
    struct scanner payload;
    enum chunk_status status =
        cursor_find(&queue->scout, CHUNK_INJECTED, INJECTED_KERNELS, &payload, error);
    queue->all_scouted = status != CHUNK_FOUND;
    if (queue->all_scouted)
        return status == CHUNK_NONE;
    struct kernel_chunk *chunk = malloc(sizeof *chunk);
    struct kernel_chunk **slot = chunk ? ARRAY_ADD(queue->chunks, queue->count) : NULL;
    if (!slot) {
        free(chunk);
        return fail_memory(error);
    }
    *slot = chunk;
    *chunk = (struct kernel_chunk){.cursor = part_cursor(queue->part)};
    chunk->cursor.offset = queue->scout.offset - (payload.end - payload.next) - CHUNK_HEAD_SIZE;
    chunk->start_ns = scan_time_ns(&payload, 0);
    queue->scouted_ns = greater_ns(queue->scouted_ns, chunk->start_ns);
    sort_last(queue);
    return true;
}

static bool may_miss_an_earlier_chunk(const struct kernel_queue *queue)
{
    int64_t earliest_unseen_ns = queue->scouted_ns - queue->part->injected.lateness_ns;
    return !queue->all_scouted &&
           (queue->count == 0 || earliest_unseen_ns < queue->chunks[queue->count - 1]->start_ns);
}

static bool load(struct kernel_chunk *chunk, struct error *error)
{
    struct chunk_head head;
    enum chunk_status status = cursor_next(&chunk->cursor, &head, &chunk->rest, error);
    if (status != CHUNK_FOUND)
        return status == CHUNK_NONE && cursor_fail_malformed(&chunk->cursor, error);
    scan_unsigned(&chunk->rest);
    chunk->loaded = true;
    return true;
}

enum chunk_status kernel_queue_take(struct kernel_queue *queue, struct kernel_call *kernel,
                                    struct error *error)
{
    while (may_miss_an_earlier_chunk(queue)) {
        if (!scout(queue, error))
            return CHUNK_FAILED;
    }
    if (queue->count == 0)
        return CHUNK_NONE;
    struct kernel_chunk *chunk = queue->chunks[queue->count - 1];
    struct scanner *rest = &chunk->rest;
    if (!chunk->loaded && !load(chunk, error))
        return CHUNK_FAILED;
    kernel->start_ns = chunk->start_ns;
    kernel->end_ns = scan_time_ns(rest, chunk->start_ns);
    kernel->process = (uint32_t)scan_unsigned(rest);
    kernel->stream = (uint32_t)scan_unsigned(rest);
    kernel->gpu = injected_scan_name(&queue->part->injected, rest);
    kernel->name = injected_scan_name(&queue->part->injected, rest);
    bool has_more = scan_has_more(rest);
    if (has_more)
        chunk->start_ns = scan_time_ns(rest, chunk->start_ns);
    if (rest->failed) {
        cursor_fail_malformed(&chunk->cursor, error);
        return CHUNK_FAILED;
    }
    if (has_more)
        sort_last(queue);
    else
        drop_earliest(queue);
    return CHUNK_FOUND;
}
