#include "sensor/counter_witness.h"

#include <linux/perf_event.h>

#include "base/clock.h"

/* The kernel splits CPU time into user and system by its ticks, and some is before the exec. */
#define USER_TIME_SLACK_NS (10 * MILLISECOND_NS)

static void follow(struct counter *counter, uint64_t config, pid_t process)
{
    *counter = (struct counter){.name = {.type = PERF_TYPE_SOFTWARE,
                                         .config = {config},
                                         .exclude_kernel = true,
                                         .exclude_hypervisor = true},
                                .kinds = {.count = 1}};
    counter_follow(counter, process);
}

void witness_follow(struct witness *witness, pid_t process)
{
    follow(&witness->time, PERF_COUNT_SW_TASK_CLOCK, process);
    follow(&witness->faults, PERF_COUNT_SW_PAGE_FAULTS, process);
}

static bool ends_below(struct counter *counter, int64_t least)
{
    struct metric_reading reading = {0};
    if (counter->following)
        counter_read(counter, &reading);
    counter_close(counter);
    counter->following = false;
    return reading.known && reading.value < least;
}

bool witness_settle(struct witness *witness, int64_t user_ns)
{
    bool too_short = ends_below(&witness->time, user_ns / 2 - USER_TIME_SLACK_NS);
    /* No program starts without a page fault. */
    bool never_started = ends_below(&witness->faults, 1);
    return too_short || never_started;
}
