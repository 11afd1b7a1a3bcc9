/* Fills a summary from a recording. */
#pragma once

#include "recording/supply.h"
#include "report/observer.h"
#include "report/summary.h"

/* A zeroed struct asks for the recording's own regions, with the usual search for a lag. */
struct inquiry {
    struct observer observer;
    const struct supply *supply;
    int64_t max_lag_ns;
    bool no_regression;
};

/* The caller then finishes the summary, and frees it on failure too. */
bool replay_recording(const struct recording *recording, struct summary *summary,
                      const struct inquiry *inquiry, struct error *error);
