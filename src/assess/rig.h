/* A load and the sensors that may see it, live or simulated. One thread drives it. */
#pragma once

#include "assess/survey.h"
#include "base/error.h"

struct rig {
    void *state;
    int64_t shortest_ns; /* of a burst, or a rest, that the load can keep to */
    bool virtual_time;

    int64_t (*now_ns)(void *state);
    /*
     * Rests until the burst's start, is busy until its end, and adds the burst as it really was
     * to the survey. One whose end has passed is left out, so an empty one is a rest.
     */
    bool (*burn)(void *state, struct burst burst, struct error *error);
    /* Polls a mechanism this often from now on, as far as its `fastest_ns` allows. */
    void (*pace)(void *state, size_t mechanism, int64_t interval_ns);
    /* Brings the survey's polls and conditions up to now. Nothing else changes them. */
    bool (*collect)(void *state, struct error *error);
    void (*close)(void *state);
};

/*
 * Opens the load (cpu, gpu0, opencl0; NULL for the first GPU that works, or else the CPU) and the
 * sensors (NULL for JOULES_SENSORS, or else all), describes them in the survey, and starts polling
 * each at its fastest. The survey must outlive the rig.
 */
bool rig_open_live(struct rig *rig, const char *device, const char *sensors, struct survey *survey,
                   struct error *error);

/* The same for sim[:key=value,...]. Its polls keep their pace until they are collected. */
bool rig_open_sim(struct rig *rig, const char *device, struct survey *survey, struct error *error);
