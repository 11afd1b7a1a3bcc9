/* What a sensor of a given shape can resolve. All of it follows from the fit. */
#pragma once

#include "analysis/sensor/fit.h"

/* The error within which a region counts as measured. */
#define REGION_TOLERANCE 0.05

struct sensor_facts {
    const struct fit *fit;
    double period;
    bool counter;
    double low_watts;
    double high_watts;
};

/* The share of the time that no update looks at. */
struct estimate resolution_unobserved(const struct sensor_facts *facts);

/* The share of its amplitude with which a load at the update rate passes for a slow swing. */
struct estimate resolution_alias(const struct sensor_facts *facts);

/* The shortest period of a load that keeps 70% of its amplitude, and spans two updates. */
struct estimate resolution_period(const struct sensor_facts *facts);

/* The shortest time at high power, between rests, whose energy is within REGION_TOLERANCE. */
struct estimate resolution_region(const struct sensor_facts *facts);
