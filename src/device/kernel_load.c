#include "device/kernel_load.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/number.h"

/*
 * A burst is a row of launches of at most this length. So a change of clock moves its end only a
 * little, no display's watchdog fires, and nothing runs on for long after the process has died.
 */
#define SLICE_NS (10 * MILLISECOND_NS)
#define EMPTY_LAUNCHES 10
#define LEARNING_LAUNCHES 12
#define MOST_GROWTH 8
#define LEAST_BURST_NS (200 * MICROSECOND_NS)

struct runner {
    struct kernel kernel;
    int64_t launch_ns; /* of a kernel that does next to nothing */
    double round_ns;
};

/* Gives the time at which the launch had ended. */
static bool run_for(struct runner *runner, int64_t now_ns, int64_t work_ns, int64_t *end_ns,
                    struct error *error)
{
    uint32_t rounds = (uint32_t)clamp((double)work_ns / runner->round_ns, 1, INT32_MAX);
    if (!runner->kernel.run(runner->kernel.state, rounds, error))
        return false;
    *end_ns = clock_now_ns();
    /* A launch that is mostly overhead says little of the kernel. */
    if (work_ns >= 2 * runner->launch_ns)
        runner->round_ns = greater((double)(*end_ns - now_ns - runner->launch_ns) / rounds,
                                   runner->round_ns / MOST_GROWTH);
    return true;
}

static int64_t slice_ns(const struct runner *runner)
{
    return greater_ns(SLICE_NS, 4 * runner->launch_ns);
}

static bool runner_burn(void *state, struct burst *burst, struct error *error)
{
    struct runner *runner = state;
    clock_sleep_until(burst->start_ns);
    int64_t now_ns = clock_now_ns();
    burst->start_ns = now_ns;
    for (int64_t left_ns; (left_ns = burst->end_ns - now_ns - runner->launch_ns) > 0;) {
        if (!run_for(runner, now_ns, lesser_ns(left_ns, slice_ns(runner)), &now_ns, error))
            return false;
    }
    burst->end_ns = now_ns;
    return true;
}

static void runner_close(void *state)
{
    struct runner *runner = state;
    runner->kernel.close(runner->kernel.state);
    free(runner);
}

static bool learn(struct runner *runner, struct error *error)
{
    runner->launch_ns = INT64_MAX;
    for (int i = 0; i < EMPTY_LAUNCHES; i++) {
        int64_t start_ns = clock_now_ns();
        if (!runner->kernel.run(runner->kernel.state, 1, error))
            return false;
        runner->launch_ns = lesser_ns(runner->launch_ns, clock_now_ns() - start_ns);
    }
    /* No round takes longer than a launch that holds one. */
    runner->round_ns = (double)greater_ns(runner->launch_ns, 1);
    int64_t now_ns = clock_now_ns();
    for (int i = 0; i < LEARNING_LAUNCHES; i++) {
        if (!run_for(runner, now_ns, slice_ns(runner), &now_ns, error))
            return false;
    }
    return true;
}

bool kernel_load_open(struct load *load, struct kernel kernel, struct error *error)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner) {
        kernel.close(kernel.state);
        return fail_memory(error);
    }
    runner->kernel = kernel;
    if (!learn(runner, error)) {
        runner_close(runner);
        return false;
    }
    /* This thread starts each burst, and would otherwise be woken 50 us late. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    load->shortest_ns = greater_ns(LEAST_BURST_NS, 10 * runner->launch_ns);
    load->state = runner;
    load->burn = runner_burn;
    load->close = runner_close;
    return true;
}
