/* Finds the clocks, temperatures, utilisation and throttle reasons of devices. It reads none. */
#pragma once

#include "sensor/channel.h"
#include "sensor/probe.h"

void cpu_levels_find(struct probes *probes);

/* These take only cards that have one of the channels, so that no other card is woken. */
void nvml_levels_find(const struct channel *channels, size_t count, struct probes *probes);
void amd_levels_find(const struct channel *channels, size_t count, struct probes *probes);
void intel_levels_find(const struct channel *channels, size_t count, struct probes *probes);
