/* Fills a summary from a recording. */
#pragma once

#include "recording/supply.h"
#include "report/step.h"
#include "report/summary.h"

/* Is told of the timeline as it passes, host by host. Any of the functions may be NULL. */
struct observer {
    /* First. The host's channels have the numbers from `first_channel` on. */
    bool (*on_host)(void *context, const struct host *host, size_t first_channel,
                    struct error *error);
    /* Each channel's come in order of time. Those of the total keep within a batch of each other.
     */
    void (*on_step)(void *context, const struct step *step);
    void (*on_visit)(void *context, const struct visit *visit);
    void (*on_mark)(void *context, const struct event *event);
    void *context;
};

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
