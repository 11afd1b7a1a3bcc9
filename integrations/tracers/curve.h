/* One metric over the measured time, worked out from a recording. */
#pragma once

#include "offer.h"
#include "recording/host.h"
#include "ticks.h"

/* As both tools lay it out. They carry the double's bits in a 64-bit integer. */
struct point {
    uint64_t ticks;
    double value;
};

/* A zeroed struct is empty. The points come from malloc, and their ticks rise. */
struct curve {
    struct point *points;
    size_t count;
};

/* Adds to `notes` what a summary would say of the channels. The curve stays empty on failure. */
bool curve_trace(struct curve *curve, const struct host *host, const struct offer *offer,
                 const struct window *window, struct notes *notes, struct error *error);
