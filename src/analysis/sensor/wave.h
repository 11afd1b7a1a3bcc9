/* What a sensor is given to redraw: the load's edges, or a reference meter's watts. In seconds. */
#pragma once

#include "analysis/poll.h"

/* The level holds until the next knot. The first one's holds before it too. */
struct knot {
    double time;
    double level;
    double area;   /* under the wave, from the first knot */
    double smooth; /* the wave after a first-order low-pass filter */
};

/* A zeroed struct is empty, and must not be read. */
struct wave {
    struct knot *knots;
    size_t count;
    double tau; /* the filter's time constant; 0 for none */
};

/* These fill an empty wave, and return false if memory ran out. */
bool wave_of_bursts(struct wave *wave, const struct burst *bursts, size_t count); /* 0 and 1 */
bool wave_of_polls(struct wave *wave, const struct polls *polls); /* it may stay empty */
bool wave_of_means(struct wave *wave, const struct wave *fine, double step);

void wave_set_tau(struct wave *wave, double tau);

/* The last knot at or before the time, or else the first. The search is quick near `hint`. */
size_t wave_find(const struct wave *wave, double time, size_t hint);

/* Of the filtered wave; its value if the two times are one. `hint` starts at 0, and is kept. */
double wave_mean(const struct wave *wave, double from, double to, size_t *hint);

void wave_free(struct wave *wave);
