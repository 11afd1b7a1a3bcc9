#include "region/collector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/sysfs.h"

#define LIVENESS_CHECK_NS (100 * MILLISECOND_NS)

/* A block with events to pass on. */
struct source {
    int64_t time_ns; /* of the next one */
    uint64_t sequence;
    uint32_t index;
    uint32_t used;
};

struct collector {
    struct pool *pool;
    size_t block_count;
    int64_t latest_ns;
    int64_t checked_ns;
    uint32_t offsets[POOL_BLOCKS_MAX];
    struct source heap[POOL_BLOCKS_MAX];
};

/* One drain. */
struct pass {
    struct collector *collector;
    int64_t until_ns;
    void (*take)(void *, const struct event *);
    void *context;
};

struct collector *collector_create(const struct pool_handle *handle)
{
    struct collector *collector = calloc(1, sizeof *collector);
    if (collector) {
        collector->pool = handle->pool;
        collector->block_count = handle->block_count;
    }
    return collector;
}

void collector_destroy(struct collector *collector)
{
    free(collector);
}

static bool is_before(const struct source *a, const struct source *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->sequence < b->sequence;
}

static void sift_down(struct source *heap, size_t size, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[at]))
            return;
        struct source lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

/* Finds the time of the block's next event, if there is one from before the pass began. */
static bool peek(const struct pass *pass, struct source *source)
{
    uint32_t *offset = &pass->collector->offsets[source->index];
    if (*offset + EVENT_HEAD_SIZE > source->used) {
        *offset = *offset > source->used ? *offset : source->used;
        return false;
    }
    const char *events = pass->collector->pool->blocks[source->index].events;
    memcpy(&source->time_ns, events + *offset, sizeof source->time_ns);
    /* A time that is far ahead is garbage, and must not hold up the block for ever. */
    if (source->time_ns > pass->until_ns + 60 * SECOND_NS)
        source->time_ns = 0;
    return source->time_ns < pass->until_ns;
}

static void pass_on(const struct pass *pass, struct event *event)
{
    /*
     * A thread can be held up between reading the clock and publishing. The later time that it
     * then gets is still inside its call.
     */
    event->time_ns = greater_ns(event->time_ns, pass->collector->latest_ns);
    pass->collector->latest_ns = event->time_ns;
    pass->take(pass->context, event);
}

static void take_event(const struct pass *pass, const struct source *source)
{
    const struct block *block = &pass->collector->pool->blocks[source->index];
    uint32_t *offset = &pass->collector->offsets[source->index];
    const volatile struct pool_event *head = (const void *)(block->events + *offset);
    const char *payload = block->events + *offset + EVENT_HEAD_SIZE;
    unsigned kind = head->kind;
    struct event event = {
        .kind = kind & ~EVENT_OF_TASK,
        .time_ns = source->time_ns,
        .process = block->process,
        .thread = block->thread,
        .injected = block->of_guest,
    };
    size_t length = head->length;
    size_t task_size = kind & EVENT_OF_TASK ? sizeof event.thread : 0;
    size_t amount_size = event.kind == EVENT_WORK ? sizeof event.amount : 0;
    size_t numbers_size = task_size + amount_size;
    char text[EVENT_TEXT_MAX + 1];
    if (event.kind < EVENT_BEGIN || event.kind > EVENT_LAST || length < numbers_size ||
        length - numbers_size > EVENT_TEXT_MAX ||
        *offset + pool_event_size(length) > source->used) {
        event.kind = EVENT_LOSS;
        atomic_fetch_add(&pass->collector->pool->dropped, 1);
        *offset = source->used;
    } else {
        if (task_size)
            memcpy(&event.thread, payload, sizeof event.thread);
        if (amount_size)
            memcpy(&event.amount, payload + task_size, sizeof event.amount);
        event.length = length - numbers_size;
        memcpy(text, payload + numbers_size, event.length);
        *offset += (uint32_t)pool_event_size(length);
    }
    text[event.length] = '\0';
    event.text = text;
    pass_on(pass, &event);
}

static uint32_t used_of(const struct block *block)
{
    /* Acquire: pairs with the emitter's release, so the events up to here are whole. */
    uint32_t used = atomic_load_explicit(&block->used, memory_order_acquire);
    return used < sizeof block->events ? used & ~7U : sizeof block->events;
}

static enum block_state state_of(const struct pool *pool, size_t index)
{
    /* Acquire: pairs with the emitter's releases on opening and closing. */
    return atomic_load_explicit(&pool->states[index], memory_order_acquire);
}

static bool has_died(const struct block *block)
{
    if (block->process == 0)
        return false;
    if (syscall(SYS_tgkill, block->process, block->thread, 0) != 0)
        return errno == ESRCH;
    /* A process's first thread takes signals until its parent has waited for it. */
    char line[512];
    const char *state = block->thread == block->process
                            ? process_field((int)block->process, 3, line, sizeof line)
                            : NULL;
    return state && *state == 'Z';
}

static void free_blocks(const struct pass *pass, size_t count)
{
    struct collector *collector = pass->collector;
    struct pool *pool = collector->pool;
    bool check = pass->until_ns - collector->checked_ns >= LIVENESS_CHECK_NS;
    if (check)
        collector->checked_ns = pass->until_ns;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        struct block *block = &pool->blocks[i];
        enum block_state state = state_of(pool, i);
        bool dead = check && state == BLOCK_OPEN && has_died(block);
        if (!(dead || state == BLOCK_CLOSED) || collector->offsets[i] < used_of(block))
            continue;
        if (dead)
            pass_on(pass, &(struct event){EVENT_EXIT, pass->until_ns, block->process, block->thread,
                                          .text = "", .injected = block->of_guest});
        block->of_guest = false;
        collector->offsets[i] = 0;
        /* Release: our reads of the block are over before a thread can claim it. */
        atomic_store_explicit(&pool->states[i], BLOCK_FREE, memory_order_release);
        any = true;
    }
    /* Release: a thread that sees the new count finds the blocks free. */
    if (any)
        atomic_fetch_add_explicit(&pool->freed, 1, memory_order_release);
}

bool collector_drain(struct collector *collector, void (*take)(void *, const struct event *),
                     void *context)
{
    /*
     * Whatever a thread wrote before this time is visible to the scan below, or is followed only
     * by later events. So leaving later ones to the next pass keeps each thread's order.
     */
    struct pass pass = {collector, clock_now_ns(), take, context};
    struct pool *pool = collector->pool;
    uint64_t claimed = atomic_load(&pool->sequence);
    if (claimed == 0)
        return false;
    struct source *heap = collector->heap;
    size_t size = 0;
    size_t count = 0;
    for (uint32_t i = 0; i < collector->block_count; i++) {
        if (state_of(pool, i) < BLOCK_OPEN)
            continue;
        count = i + 1;
        heap[size] = (struct source){0, pool->blocks[i].sequence, i, used_of(&pool->blocks[i])};
        size += peek(&pass, &heap[size]);
    }
    for (size_t at = size / 2; at-- > 0;)
        sift_down(heap, size, at);
    bool any = size > 0;
    while (size > 0) {
        take_event(&pass, &heap[0]);
        if (!peek(&pass, &heap[0]))
            heap[0] = heap[--size];
        sift_down(heap, size, 0);
    }
    free_blocks(&pass, count);
    return any;
}
