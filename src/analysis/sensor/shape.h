/*
 * How a sensor reshapes the power P, in seconds. The update at time t reads
 * gain * (mean of lowpass(P, tau) from t - lag - window to t - lag) + offset.
 */
#pragma once

#include "analysis/sensor/wave.h"
#include "analysis/updates.h"

enum term {
    LAG,
    WINDOW,
    TAU,
    TERMS
};

struct shape {
    double terms[TERMS];
};

/* What the update reads before gain and offset. The wave must have the shape's tau. */
static inline double shape_apply(const struct shape *shape, const struct wave *wave,
                                 const struct update *update, size_t *hint)
{
    double end = update->time - shape->terms[LAG];
    return wave_mean(wave, end - shape->terms[WINDOW] - update->extra, end, hint);
}

/* By how much it is late on average. */
static inline double shape_delay(const struct shape *shape)
{
    return shape->terms[LAG] + shape->terms[WINDOW] / 2 + shape->terms[TAU];
}

/* How far back from its lag it remembers, to within 2%. */
static inline double shape_reach(const struct shape *shape)
{
    return shape->terms[WINDOW] + 4 * shape->terms[TAU];
}
