/* The counters that --counters names, from one run of the command to the next. */
#pragma once

#include "meter/meter.h"
#include "sensor/counter_witness.h"

/* A zeroed struct has none, and then nothing here does anything. */
struct counters {
    struct counter_name *names;
    size_t name_count;
    struct error no_module; /* its code is 0 if the names were looked up */

    struct counter *items;
    struct metric *metrics;
    size_t count;
    struct witness witness;
    struct metric_lane *lane;
    struct notes troubles;
};

/* It comes before any thread. It fails only for a list that is malformed or too long. */
bool counters_parse(struct counters *counters, const char *list, struct error *error);

/* Adds each counter to the meter's metrics, or to what is unavailable. */
bool counters_open(struct counters *counters, struct meter *meter, struct error *error);

/* Counts a process that has yet to exec, and all that it starts, until counters_settle. */
void counters_follow(struct counters *counters, pid_t process);

/* `user_ns` is the CPU time that the kernel gave for the process when it ended. */
void counters_settle(struct counters *counters, int64_t user_ns);

/* Records the counts at a span's start or end, when no process is followed. */
void counters_mark(struct counters *counters, int64_t time_ns);

/* It comes after the meter is closed. */
void counters_free(struct counters *counters);
