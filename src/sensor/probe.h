/* The interface of what reads metrics, as a sensor reads channels. */
#pragma once

#include <stddef.h>

#include "sensor/metric.h"

/* Metrics that are read together. */
struct probe {
    void *state;
    /* Fills one zeroed reading for each metric. Never called from two threads at once. */
    void (*read)(void *state, struct metric_reading *readings);
    void (*close)(void *state);
    const struct metric *metrics; /* in `state` */
    size_t metric_count;
    int64_t min_interval_ns;
};

/* A zeroed struct is empty. */
struct probes {
    struct probe *items;
    size_t count;
};

/* Takes over the probe, and closes it if it has no metrics or memory ran out. */
void probes_add(struct probes *probes, struct probe probe);

/* A kind of level, whichever device has it. */
struct level {
    const char *name;
    const char *unit;
    double scale;
};

/* Gives a metric such as gpu0.clock. */
struct metric level_metric(const char *device, struct level level, const char *source);
