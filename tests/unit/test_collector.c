/* Events from threads to the collector, through a pool that fills up or holds garbage. */
#include "check.h"

#include <pthread.h>
#include <stdlib.h>

#include "region/collector.h"
#include "region/emitter.h"

#define THREADS 4
#define EVENTS 200000

static struct pool_handle handle;
static struct collector *collector;

struct seen {
    int64_t latest_ns;
    size_t kinds[EVENT_LAST + 1];
    double next[THREADS];
    bool in_order;
};

static void see(void *context, const struct event *event)
{
    struct seen *seen = context;
    assert_true(event->time_ns >= seen->latest_ns);
    assert_in_range(event->kind, EVENT_BEGIN, EVENT_LAST);
    assert_true(strlen(event->text) <= EVENT_TEXT_MAX);
    seen->latest_ns = event->time_ns;
    seen->kinds[event->kind]++;
    if (seen->in_order && event->kind == EVENT_WORK)
        assert_near(event->amount, seen->next[event->text[0] - '0']++, 0);
}

static int set_up(void **state)
{
    (void)state;
    struct error error;
    assert_true(pool_create(&handle, &error));
    /* A small pool, so that it can be filled. */
    handle.block_count = handle.pool->block_count = 2048;
    collector = collector_create(&handle);
    emitter_start(handle.pool);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    collector_destroy(collector);
    return 0;
}

static void *count_up(void *name)
{
    for (int i = 0; i < EVENTS; i++)
        emitter_work(i, name);
    return NULL;
}

static void every_threads_events_arrive_in_order(void **state)
{
    (void)state;
    static char names[THREADS][2] = {"0", "1", "2", "3"};
    pthread_t threads[THREADS];
    struct seen seen = {.in_order = true};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_up, names[i]);
    while (seen.kinds[EVENT_EXIT] < THREADS)
        collector_drain(collector, see, &seen);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(seen.kinds[EVENT_WORK], THREADS * EVENTS);
    assert_int_equal(handle.pool->dropped, 0);
    collector_drain(collector, see, &seen);
    for (size_t i = 0; i < handle.block_count; i++)
        assert_int_equal(handle.pool->states[i], BLOCK_FREE);
}

static void each_event_either_arrives_or_is_counted_as_dropped(void **state)
{
    (void)state;
    char text[2 * EVENT_TEXT_MAX] = "";
    memset(text, 'x', sizeof text - 1);
    struct seen seen = {0};
    for (int i = 0; i < 50000; i++)
        emitter_text(EVENT_MARK, text);
    collector_drain(collector, see, &seen);
    assert_true(handle.pool->dropped > 0);
    assert_int_equal(seen.kinds[EVENT_MARK] + handle.pool->dropped, 50000);

    emitter_text(EVENT_BEGIN, "room again");
    while (!collector_drain(collector, see, &seen))
        continue;
    assert_int_equal(seen.kinds[EVENT_LOSS], 1);
}

static void garbage_in_the_pool_gives_only_valid_events(void **state)
{
    (void)state;
    uint64_t random = 1;
    struct seen seen = {0};
    for (int round = 0; round < 200; round++) {
        /* The higher the power, the more of the bytes are small, as in real events. */
        unsigned char choices[4096];
        for (size_t i = 0; i < sizeof choices; i++)
            choices[i] = (unsigned char)(pow(next_random(&random), round % 40 + 1) * 256);
        for (size_t i = 0; i < 8; i++) {
            unsigned char *bytes = (unsigned char *)&handle.pool->blocks[i];
            for (size_t j = 0; j < BLOCK_SIZE; j++)
                bytes[j] = choices[(size_t)(next_random(&random) * sizeof choices)];
            handle.pool->blocks[i].process = 0;
            handle.pool->blocks[i].used = (uint32_t)(next_random(&random) * 2 * BLOCK_SIZE);
            handle.pool->states[i] = (uint8_t)(next_random(&random) * 5);
        }
        handle.pool->block_count = UINT32_MAX;
        collector_drain(collector, see, &seen);
    }
    assert_true(seen.kinds[EVENT_LOSS] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_threads_events_arrive_in_order),
        cmocka_unit_test(each_event_either_arrives_or_is_counted_as_dropped),
        cmocka_unit_test(garbage_in_the_pool_gives_only_valid_events),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
