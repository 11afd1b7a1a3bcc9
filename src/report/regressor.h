/* Takes a host's events past its channels' rows a second time, to regress the one on the other. */
#pragma once

#include "analysis/regression/regression.h"
#include "report/replay.h"
#include "report/stream.h"

/* Zero it, and set the first group. */
struct regressor {
    const struct host *host;
    const struct summary *summary; /* whose tree has been through the host's time */
    const struct inquiry *inquiry;
    struct stream *streams;
    const bool *wanted; /* for each of the host's channels */

    struct partner partner;
    struct design design;
    struct regression *regressions; /* for each channel; NULL if none was made */
    bool abandoned;                 /* no channel follows the first of many regions */
};

/* The caller frees it on failure too. */
bool regressor_run(struct regressor *regressor, struct error *error);
void regressor_free(struct regressor *regressor);
