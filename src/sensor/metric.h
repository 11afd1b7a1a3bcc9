/* What is recorded beside power: the command's performance counters, and the devices' states. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define METRICS_MAX 1024

struct metric {
    char name[96]; /* cycles, cpu0.clock, gpu1.throttle.thermal */
    char unit[16]; /* SI, such as s, Hz or C; empty for events, and for shares from 0 to 1 */
    char source[24];
    char note[256];
    bool counted; /* it counts up, for one writer's command; otherwise it is a device's level */
    double scale; /* of one step of the raw value, in `unit` */
};

struct metric_reading {
    int64_t time_ns;
    bool known;
    bool lacking; /* the device has no such level, so it is not worth recording */
    int64_t value;
    /* Running sums, for a counter that takes turns with others. Equal while it does not. */
    int64_t enabled_ns;
    int64_t running_ns;
};
