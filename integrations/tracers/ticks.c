#include "ticks.h"

#include "base/clock.h"

/* The thread may be preempted between two reads, so the closest pair is kept. */
#define TRIES 5

struct moment moment_now(tool_clock clock)
{
    struct moment best = {0};
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t before_ns = clock_now_ns();
        uint64_t ticks = clock();
        int64_t taken_ns = clock_now_ns() - before_ns;
        if (taken_ns < least_ns) {
            least_ns = taken_ns;
            best = (struct moment){before_ns + taken_ns / 2, ticks};
        }
    }
    return best;
}

uint64_t window_ticks(const struct window *window, int64_t time_ns)
{
    /* Only differences become doubles, as ticks may need all 64 bits. */
    uint64_t length = window->end.ticks - window->start.ticks;
    double share =
        (double)(time_ns - window->start.ns) / (double)(window->end.ns - window->start.ns);
    double passed = share * (double)length;
    return window->start.ticks + (passed < (double)length ? (uint64_t)passed : length);
}
