/*
 * How one way of reading a channel shows the true power P. With updates at t_k = t_0 + k * period:
 *
 *     reading[k] = gain * mean of lowpass(P, tau) over [t_k - lag - window, t_k - lag] + offset
 *
 * For a counter, a reading is the power that one of its steps stands for.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define WAY_MAX 16
#define PROFILE_NAME_MAX 64

/* `value` is NAN if it is unknown. */
struct parameter {
    double value;
    double low;
    double high;
};

#define PARAMETER_UNKNOWN ((struct parameter){NAN, NAN, NAN})

struct sensor_model {
    struct parameter period_seconds;
    struct parameter window_seconds;
    struct parameter lag_seconds;
    struct parameter tau_seconds;
    struct parameter gain;
    struct parameter offset_watts;
};

/* The same members, for code that treats them alike. */
struct parameter_kind {
    const char *key;
    size_t offset;
    double least;
    double most;
};

#define PARAMETER_COUNT 6
extern const struct parameter_kind parameter_kinds[PARAMETER_COUNT];

static inline struct parameter model_get(const struct sensor_model *model, size_t number)
{
    return *(const struct parameter *)((const char *)model + parameter_kinds[number].offset);
}

static inline void model_set(struct sensor_model *model, size_t number, struct parameter parameter)
{
    *(struct parameter *)((char *)model + parameter_kinds[number].offset) = parameter;
}

struct sensor_model model_unknown(void);

/* Whether each known parameter is possible, and lies in its interval. */
bool model_check(const struct sensor_model *model, struct error *error);

/* A model, and where it comes from. A zeroed struct is none. */
struct sensor_profile {
    char origin[12];             /* saved (for this device), named or shipped; empty for none */
    char name[PROFILE_NAME_MAX]; /* empty for a saved one */
    char source[400];            /* its file, or the publication */
    char way[WAY_MAX];           /* that was rated: counter, power, instant, average or usage */
    bool simulated;
    struct sensor_model model;
    char refusal[512]; /* why the device's saved profile is not used, if it has one */
};

static inline bool sensor_profile_is_set(const struct sensor_profile *profile)
{
    return *profile->origin != '\0';
}
