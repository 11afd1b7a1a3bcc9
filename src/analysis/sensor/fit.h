/* Finds the shape, gain and offset with which a sensor redraws a wave. */
#pragma once

#include "analysis/sensor/shape.h"

/* No fit is made to fewer. */
#define UPDATES_MIN 16

enum filter {
    FILTER_UNKNOWN,
    FILTER_NONE,
    FILTER_MOVING_AVERAGE,
    FILTER_EXPONENTIAL,
};

struct fit_request {
    const struct updates *updates;
    struct wave *wave;
    const struct wave *edges; /* the load's, or NULL */
    double own_window;        /* that is no filter: a counter's period, or else 0 */
    double max_lag;
};

/* Where `follows` is false, the rest means nothing. */
struct fit {
    bool follows;
    bool beyond;     /* the lag may lie outside the search, and then nothing else is right */
    bool rises_only; /* the falls did not mirror the rises, and were left out */
    struct shape shape;
    struct shape shortest; /* the ends of its intervals */
    struct shape longest;
    struct estimate terms[TERMS];
    struct estimate gain;
    struct estimate offset;
    enum filter filter;
    double noise_watts; /* the standard deviation of what it leaves unexplained */
    double drift;       /* by how much the lag moves from the first update to the last; or 0 */
    double explained;   /* the share of the readings' variance */
};

/* Returns false if memory ran out. It leaves the wave with the shape's tau. */
bool fit_find(struct fit *fit, const struct fit_request *request);

static inline double fit_watts(const struct fit *fit, double level)
{
    return fit->gain.value * level + fit->offset.value;
}
