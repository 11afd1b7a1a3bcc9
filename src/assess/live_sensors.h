/* Every way to read this host's channels, each a mechanism of a survey, polled side by side. */
#pragma once

#include "assess/live_poller.h"
#include "assess/survey.h"

/* Where a mechanism's readings come from. */
struct tap {
    struct poller *poller;
    size_t slot; /* its channel's among the sensor's */
    struct mechanism *mechanism;
    int64_t interval_ns;
};

/* A zeroed struct is empty. */
struct live_sensors {
    struct poller **pollers;
    size_t poller_count;
    struct tap *taps;
    size_t tap_count;
};

/*
 * Adds the mechanisms that answer to the survey, and what cannot be read to its `unavailable`.
 * `gpu` is as in a load. The caller closes them after a failure too.
 */
bool live_sensors_open(struct live_sensors *sensors, const char *specifications, int gpu,
                       struct survey *survey, struct error *error);

/* Mechanisms that are read together are all polled at the pace of the fastest. */
void live_sensors_pace(struct live_sensors *sensors, const struct mechanism *mechanism,
                       int64_t interval_ns);

bool live_sensors_collect(struct live_sensors *sensors, struct notes *notes, struct error *error);

void live_sensors_close(struct live_sensors *sensors);
