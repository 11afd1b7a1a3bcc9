/* Has a meter sample metrics beside power. They are added before its recorder starts. */
#pragma once

#include "meter/meter.h"

/* Takes over a probe of counters, and gives its lane, which is paused and is the meter's. */
struct metric_lane *meter_add_counters(struct meter *meter, struct probe probe,
                                       struct error *error);

/* Adds the levels of all devices, read no more often than power or than `least_interval_ns`. */
bool meter_add_levels(struct meter *meter, int64_t least_interval_ns, struct error *error);

/* Reads the levels now, waiting only a moment, and only for those that answer quickly. */
void meter_refresh_levels(struct meter *meter);
