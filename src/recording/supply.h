/* Where a host's events come from: the recording's own regions, or what is made of its samples. */
#pragma once

#include "recording/host.h"
#include "region/collector.h"

struct supply {
    /* Returns NULL on failure. A host may be opened more than once, and then gives the same. */
    void *(*open)(void *context, const struct host *host, struct error *error);
    /* In order of time. The event lasts until the next call. */
    enum chunk_status (*next)(void *opened, const struct event **event, struct error *error);
    void (*close)(void *opened);
    void *context;
    /* The time between a thread's samples, if events are dated only by those; or 0. */
    int64_t sampled_ns;
};

extern const struct supply recorded_events;
