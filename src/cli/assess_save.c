#include "cli/assess_save.h"

#include <limits.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "sensor/profile_store.h"

static struct parameter parameter_of(const struct rating *rating, enum trait trait)
{
    const struct estimate *estimate = &rating->traits[trait];
    if (!estimate_is_known(*estimate))
        return PARAMETER_UNKNOWN;
    return (struct parameter){estimate->value, estimate->low, estimate->high};
}

/* The fitted window, where only its upper bound is known: bounds must allow for all of it. */
static struct parameter window_of(const struct rating *rating)
{
    const struct fit *fit = &rating->fit;
    if (estimate_is_known(rating->traits[TRAIT_WINDOW]) || !fit->follows)
        return parameter_of(rating, TRAIT_WINDOW);
    double fitted = fit->shape.terms[WINDOW];
    double high = rating->traits[TRAIT_WINDOW].high;
    if (!isnan(high))
        return (struct parameter){fitted, 0, high};
    return estimate_is_known(fit->terms[TAU]) ? (struct parameter){fitted, fitted, fitted}
                                              : PARAMETER_UNKNOWN;
}

bool assessment_save(const struct assessment *assessment, const char *name, struct error *error)
{
    const struct survey *survey = assessment->survey;
    size_t saved = 0;
    for (size_t i = 0; i < assessment->rated_count; i++) {
        const struct rating *rating = &assessment->ratings[i];
        const struct mechanism *mechanism = rating->mechanism;
        struct sensor_model model = {
            parameter_of(rating, TRAIT_PERIOD), window_of(rating),
            parameter_of(rating, TRAIT_LAG),    parameter_of(rating, TRAIT_TAU),
            parameter_of(rating, TRAIT_GAIN),   parameter_of(rating, TRAIT_OFFSET),
        };
        bool guest = mechanism == survey->reference && (name || mechanism->imported);
        if (guest || (isnan(model.period_seconds.value) && !rating->fit.follows))
            continue;
        char path[PATH_MAX];
        if (!sensor_profile_save(&mechanism->channel, mechanism->way, &model, name,
                                 survey->origin == SURVEY_SIMULATED, path, sizeof path, error))
            return false;
        complain(EXIT_SUCCESS, "saved the profile of %s in %s", mechanism->name, path);
        saved++;
    }
    if (saved && name)
        complain(EXIT_SUCCESS, "run and report use it with --sensor-profile %s", name);
    return saved || fail(error, "--save: nothing was found out that a profile could keep");
}
