/* One thread's way into one pool: it appends events to a block of its own. */
#pragma once

#include <string.h>

#include "base/clock.h"
#include "region/pool.h"

/* Zero it, and set `pool`. A copy that a fork made must be zeroed again. */
struct outlet {
    struct pool *pool;
    struct block *block;
    uint32_t used;
    uint32_t room; /* 0 without a block, so that one comparison guards the fast path */
    uint32_t process;
    uint32_t thread; /* 0 until it first has a block */
    bool of_guest;
    bool starved;
    uint32_t starved_at; /* the pool's `freed` then */
};

/* Returns false, and counts an event as dropped, if the pool is full. */
bool outlet_next_block(struct outlet *outlet);

/* Says that the thread has ended. */
void outlet_close(struct outlet *outlet);

/* A number, never 0, for regions that nest apart from their thread's, as a coroutine's do. */
uint32_t outlet_new_task(const struct outlet *outlet);

/* How much of a long text fits in an event, without cutting a UTF-8 character in two. */
size_t outlet_cut(const char *text);

static inline void outlet_append(struct outlet *outlet, uint32_t task, enum event_kind kind,
                                 double amount, const char *text, size_t length)
{
    struct pool_event *event = (struct pool_event *)(outlet->block->events + outlet->used);
    size_t offset = task ? sizeof task : 0;
    if (task)
        memcpy(event->payload, &task, sizeof task);
    if (kind == EVENT_WORK) {
        memcpy(event->payload + offset, &amount, sizeof amount);
        offset += sizeof amount;
    }
    memcpy(event->payload + offset, text, length);
    event->kind = (uint16_t)(kind | (task ? EVENT_OF_TASK : 0));
    event->length = (uint16_t)(offset + length);
    event->time_ns = clock_now_ns();
    outlet->used += (uint32_t)pool_event_size(offset + length);
    /* Release: the collector reads the event only after it has seen this. */
    atomic_store_explicit(&outlet->block->used, outlet->used, memory_order_release);
}

static inline bool outlet_has_room(struct outlet *outlet, size_t length)
{
    size_t most = pool_event_size(sizeof(uint32_t) + sizeof(double) + length);
    return outlet->used + most <= outlet->room || outlet_next_block(outlet);
}

/* Never blocks. `task` is 0 for the thread's own regions, and `amount` is for work. */
static inline void outlet_put(struct outlet *outlet, uint32_t task, enum event_kind kind,
                              double amount, const char *text)
{
    size_t length = strnlen(text, EVENT_TEXT_MAX);
    if (length == EVENT_TEXT_MAX)
        length = outlet_cut(text);
    if (outlet_has_room(outlet, length))
        outlet_append(outlet, task, kind, amount, text, length);
}
