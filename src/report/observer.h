#pragma once

#include "analysis/tree.h"
#include "report/step.h"

/* Is told of the timeline as it passes, host by host. Any of the functions may be NULL. */
struct observer {
    bool (*on_host)(void *context, const struct host *host, struct error *error); /* first */
    /*
     * Each channel's steps come in order of time, but on any thread, and beside other channels'.
     * What this adds to `output` is then given to `on_batch` on the caller's thread, where the
     * channels of the total keep within a batch of each other. Set both or neither.
     */
    void (*on_step)(void *context, size_t channel, const struct step *step, struct bytes *output);
    void (*on_batch)(void *context, size_t channel, const struct bytes *output);
    void (*on_visit)(void *context, const struct visit *visit);
    void (*on_mark)(void *context, const struct event *event);
    void *context;
};
