#include "assess/patterns.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"

#define PULSES 32

static bool begin(struct driver *driver, enum stage_kind kind, int64_t period_ns)
{
    struct stage *stage = ARRAY_ADD(driver->survey->stages, driver->survey->stage_count);
    int64_t now_ns = driver_now_ns(driver);
    if (stage)
        *stage = (struct stage){kind, now_ns, now_ns, period_ns};
    return stage || fail_memory(driver->error);
}

/* With times from the stage's start. An empty burst is a rest. */
static bool burn(struct driver *driver, double start_ns, double end_ns)
{
    struct stage *stage = &driver->survey->stages[driver->survey->stage_count - 1];
    const struct plan *plan = driver->plan;
    struct burst burst = {stage->start_ns + nearest(start_ns), stage->start_ns + nearest(end_ns)};
    if (!driver->rig.virtual_time)
        plan->progress(plan->context, stage_name(stage->kind),
                       driver->end_ns - driver_now_ns(driver));
    stage->end_ns = burst.end_ns;
    return driver->rig.burn(driver->rig.state, burst, driver->error);
}

bool pattern_steady(struct driver *driver, enum stage_kind kind, int64_t length_ns,
                    int64_t period_ns)
{
    return begin(driver, kind, period_ns) && burn(driver, 0, (double)length_ns);
}

bool pattern_steps(struct driver *driver, int64_t length_ns, int count)
{
    double dwell_ns = (double)length_ns / (2 * count + 1);
    bool ok = begin(driver, STAGE_STEPS, 0);
    for (int i = 0; ok && i < count; i++) {
        double start_ns = dwell_ns * (2 * i + 0.9 + erand48(driver->seed) / 5);
        ok = burn(driver, start_ns, start_ns) &&
             burn(driver, start_ns, dwell_ns * (2 * i + 1.9 + erand48(driver->seed) / 5));
    }
    return ok && burn(driver, (double)length_ns, (double)length_ns);
}

bool pattern_random(struct driver *driver, int64_t length_ns, double shortest_ns, double longest_ns)
{
    double end_ns = (double)length_ns;
    double time_ns = 0;
    shortest_ns = greater(shortest_ns, (double)driver->rig.shortest_ns);
    longest_ns = greater(longest_ns, 8 * shortest_ns);
    bool ok = length_ns <= 0 || begin(driver, STAGE_RANDOM, 0);
    for (bool busy = true; ok && time_ns < end_ns; busy = !busy) {
        double start_ns = time_ns;
        time_ns += shortest_ns * pow(longest_ns / shortest_ns, erand48(driver->seed));
        time_ns = lesser(time_ns, end_ns);
        if (busy || time_ns == end_ns)
            ok = burn(driver, busy ? start_ns : time_ns, time_ns);
    }
    return ok;
}

static bool repeat(struct driver *driver, enum stage_kind kind, double period_ns, double busy_ns,
                   int64_t count)
{
    if (busy_ns < (double)driver->rig.shortest_ns)
        return true;
    bool ok = begin(driver, kind, nearest(period_ns));
    for (int64_t i = 0; ok && i < count; i++)
        ok = burn(driver, (double)i * period_ns, (double)i * period_ns + busy_ns);
    return ok && burn(driver, (double)count * period_ns, (double)count * period_ns);
}

bool pattern_sweep(struct driver *driver, int64_t length_ns, double period_ns)
{
    /* In order of need. None is near a simple ratio, at which the updates would miss phases. */
    static const double ratios[] = {2.43, 5.3, 0.87, 1.63, 9.7, 3.37, 0.57, 1.19, 19.3};
    double periods = (double)length_ns / period_ns;
    size_t most = ARRAY_LENGTH(ratios);
    size_t count = (size_t)lesser(periods / 12, (double)most);
    double last_ratio = INFINITY;
    bool ok = true;
    for (size_t done = 0; ok && done < count; done++) {
        double ratio = 0;
        for (size_t i = 0; i < count; i++)
            ratio = ratios[i] < last_ratio ? greater(ratio, ratios[i]) : ratio;
        int64_t cycles = greater_ns(nearest(periods / (double)(count - done) / ratio), 1);
        ok = repeat(driver, STAGE_SQUARE, ratio * period_ns, ratio * period_ns / 2, cycles);
        periods -= (double)cycles * ratio;
        last_ratio = ratio;
    }
    return ok;
}

bool pattern_pulses(struct driver *driver, int64_t length_ns, double period_ns)
{
    double apart_ns = period_ns * (1 + 1.0 / PULSES);
    int64_t slides = lesser_ns((int64_t)((double)length_ns / apart_ns) / PULSES, 8);
    return slides < 1 || repeat(driver, STAGE_PULSES, apart_ns, period_ns / 4, slides * PULSES);
}
