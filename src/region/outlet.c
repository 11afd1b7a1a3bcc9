#include "region/outlet.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static void close_block(struct outlet *outlet)
{
    struct pool *pool = outlet->pool;
    /* Release: a collector that sees the block closed also sees its last `used`. */
    if (outlet->block)
        atomic_store_explicit(&pool->states[outlet->block - pool->blocks], BLOCK_CLOSED,
                              memory_order_release);
    outlet->block = NULL;
    outlet->used = 0;
    outlet->room = 0;
}

static void introduce_thread(struct outlet *outlet, uint64_t sequence)
{
    int code = errno;
    bool shared = pool_shares_pids(outlet->pool);
    outlet->process = shared ? (uint32_t)getpid() : 0;
    outlet->thread = shared ? (uint32_t)syscall(SYS_gettid) : (uint32_t)sequence + 1;
    if (sequence == 0)
        pool_ring(outlet->pool);
    errno = code;
}

static void open_block(struct outlet *outlet, size_t index)
{
    struct pool *pool = outlet->pool;
    uint64_t sequence = atomic_fetch_add_explicit(&pool->sequence, 1, memory_order_relaxed);
    if (!outlet->thread)
        introduce_thread(outlet, sequence);
    outlet->block = &pool->blocks[index];
    outlet->block->process = outlet->process;
    outlet->block->thread = outlet->thread;
    outlet->block->of_guest = outlet->of_guest;
    outlet->block->sequence = sequence;
    atomic_store_explicit(&outlet->block->used, 0, memory_order_relaxed);
    outlet->room = sizeof outlet->block->events;
    /* Release: the collector reads the block's head only after it has seen this. */
    atomic_store_explicit(&pool->states[index], BLOCK_OPEN, memory_order_release);
    if (outlet->starved)
        outlet_append(outlet, 0, EVENT_LOSS, 0, "", 0);
    outlet->starved = false;
}

/* Takes the lowest free block, so that few pages are ever touched. */
bool outlet_next_block(struct outlet *outlet)
{
    struct pool *pool = outlet->pool;
    close_block(outlet);
    /* No one frees blocks any more, so they would fill all the pool's memory. */
    if (outlet->thread && atomic_load_explicit(&pool->ended, memory_order_relaxed))
        return false;
    /* Acquire: blocks freed before this count are seen as free by the search. */
    uint32_t freed = atomic_load_explicit(&pool->freed, memory_order_acquire);
    bool worth_a_search = !outlet->starved || freed != outlet->starved_at;
    /* However much a guest writes, half of the pool is left for the program's own regions. */
    size_t count = outlet->of_guest ? pool->block_count / 2 : pool->block_count;
    for (size_t i = 0; worth_a_search && i < count && i < POOL_BLOCKS_MAX; i++) {
        uint8_t expected = BLOCK_FREE;
        /* Acquire: the collector has finished reading a block before it frees it. */
        if (atomic_load_explicit(&pool->states[i], memory_order_relaxed) == BLOCK_FREE &&
            atomic_compare_exchange_strong_explicit(&pool->states[i], &expected, BLOCK_CLAIMED,
                                                    memory_order_acquire, memory_order_relaxed)) {
            open_block(outlet, i);
            return true;
        }
    }
    outlet->starved = true;
    outlet->starved_at = freed;
    atomic_fetch_add_explicit(&pool->dropped, 1, memory_order_relaxed);
    return false;
}

void outlet_close(struct outlet *outlet)
{
    if (outlet->thread && outlet_has_room(outlet, 0))
        outlet_append(outlet, 0, EVENT_EXIT, 0, "", 0);
    close_block(outlet);
    *outlet = (struct outlet){0};
}

uint32_t outlet_new_task(const struct outlet *outlet)
{
    return atomic_fetch_add_explicit(&outlet->pool->tasks, 1, memory_order_relaxed) | FIRST_TASK;
}

size_t outlet_cut(const char *text)
{
    size_t length = EVENT_TEXT_MAX;
    while (length > EVENT_TEXT_MAX - 4 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
