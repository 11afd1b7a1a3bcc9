/* Finds the lag, window and blur through which the regions best explain a channel's rows. */
#pragma once

#include "analysis/regression/solution.h"

#define RIVALS_MAX 24

/* What is known of the sensor beforehand. In seconds. */
struct premise {
    double period; /* or the time between rows, if that is longer */
    double lag;
    double max_lag; /* either side of that */
    double
        usual_max_lag; /* either side of zero: how far to look for a sign that the bound is wrong */
    bool lag_known;
    double window;
    double least_window; /* the same as `most_window` if it is known */
    double most_window;
    bool window_likely; /* another must prove itself */
    double blur;        /* that there is reason to expect */
    double tau;
    bool may_drift;
    const struct premise *usual; /* as it would be without the sensor's profile, or NULL */
};

/* Another aperture that the rows do not rule out. */
struct rival {
    struct aperture aperture;
    double *shifts; /* of the terms' values */
    bool far;       /* it has another lag or window, and is not the end of a 95% interval */
    double spread;  /* the share of a margin that the interval must hold around a far one */
};

struct finding {
    struct aperture aperture;
    bool follows;  /* the power follows the regions, or the lag is known; else the premise stands */
    double wander; /* as a selection's */
    bool usual_window;
    bool beyond; /* a lag or window past the premise's fits better */
    struct rival rivals[RIVALS_MAX];
    size_t rival_count;
    size_t terms; /* of each rival's */
};

/*
 * `work` is about how many nanoseconds it may take. If that is too little for a whole search, it
 * starts from `like`, which may be NULL. The caller frees the finding on failure too.
 */
bool search_aperture(struct finding *finding, const struct design *design,
                     struct selection selection, const struct premise *premise,
                     const struct finding *like, double work);
void finding_free(struct finding *finding);
