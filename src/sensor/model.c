#include "sensor/model.h"

#define LONGEST_SECONDS 3600

const struct parameter_kind parameter_kinds[PARAMETER_COUNT] = {
    {"period_seconds", offsetof(struct sensor_model, period_seconds), 1e-9, LONGEST_SECONDS},
    {"window_seconds", offsetof(struct sensor_model, window_seconds), 0, LONGEST_SECONDS},
    {"lag_seconds", offsetof(struct sensor_model, lag_seconds), -LONGEST_SECONDS, LONGEST_SECONDS},
    {"tau_seconds", offsetof(struct sensor_model, tau_seconds), 0, LONGEST_SECONDS},
    {"gain", offsetof(struct sensor_model, gain), -1e9, 1e9},
    {"offset_watts", offsetof(struct sensor_model, offset_watts), -1e12, 1e12},
};

struct sensor_model model_unknown(void)
{
    struct sensor_model model;
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        model_set(&model, i, PARAMETER_UNKNOWN);
    return model;
}

bool model_check(const struct sensor_model *model, struct error *error)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct parameter_kind *kind = &parameter_kinds[i];
        struct parameter given = model_get(model, i);
        if (isnan(given.value))
            continue;
        if (!(given.low <= given.value && given.value <= given.high))
            return fail(error, "%s lies outside its own interval", kind->key);
        if (given.low < kind->least || given.high > kind->most)
            return fail(error, "%s must lie between %g and %g", kind->key, kind->least, kind->most);
    }
    return true;
}
