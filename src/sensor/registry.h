/* The table of back ends, and the choice among them. */
#pragma once

#include "sensor/sensor.h"

/*
 * Opens the back ends in `specifications` (separated by spaces), the preferred first. "auto", or
 * none at all, stands for those that need not be named. It fails only for a bad specification.
 */
bool registry_discover(const char *specifications, enum estimate_scope scope,
                       struct discovery *found, struct error *error);

/* The same, with every way to read the devices that a load on this GPU, or on none, may reach. */
bool registry_discover_ways(const char *specifications, int gpu, struct discovery *found,
                            struct error *error);

/* Whether `specifications` names back ends, and not "auto". */
bool registry_names_only(const char *specifications);
