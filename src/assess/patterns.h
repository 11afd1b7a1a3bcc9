/* The patterns of load that an assessment is made of. Each starts now, and ends at rest. */
#pragma once

#include "assess/assessor.h"
#include "assess/rig.h"

struct driver {
    struct rig rig;
    struct survey *survey;
    const struct plan *plan;
    struct error *error;
    int64_t end_ns; /* of the whole assessment */
    unsigned short seed[3];
};

static inline int64_t driver_now_ns(const struct driver *driver)
{
    return driver->rig.now_ns(driver->rig.state);
}

/* Busy throughout. `period_ns` is only noted in the stage. */
bool pattern_steady(struct driver *driver, enum stage_kind kind, int64_t length_ns,
                    int64_t period_ns);

/* Rest, load, rest and so on, each about as long, and at random phases. */
bool pattern_steps(struct driver *driver, int64_t length_ns, int count);

/* Loads and rests whose lengths are spread evenly, by their logarithm, over a range. */
bool pattern_random(struct driver *driver, int64_t length_ns, double shortest_ns,
                    double longest_ns);

/* Square waves from 20 times a sensor's period to half of it, as far as the time allows. */
bool pattern_sweep(struct driver *driver, int64_t length_ns, double period_ns);

/* Short pulses that slide once along a sensor's period, if the time allows. */
bool pattern_pulses(struct driver *driver, int64_t length_ns, double period_ns);
