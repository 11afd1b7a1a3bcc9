/* One channel's rows regressed on a design, as that passes by a stretch at a time. */
#pragma once

#include "analysis/regression/search.h"

/* Why a region has no figure, or a wide interval. The later ones are the more telling. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NOISE,
    OBSTACLE_NOT_FOLLOWED,
    OBSTACLE_IMPOSSIBLE,
    OBSTACLE_TWO_LAGS,
    OBSTACLE_BEYOND,
    OBSTACLE_SAME_MIX,
    OBSTACLE_GAP,
    OBSTACLE_FEW_READINGS,
    OBSTACLE_FEW_CALLS,
};

#define REGRESSION_ROWS_MIN 24

/* Zero it, and set the first group. */
struct regression {
    const struct design *design;
    const struct observations *rows;
    struct premise premise;
    double work; /* about how many nanoseconds the search may take, and the fit again */
    const struct finding *like; /* of a like sensor that goes first, or NULL */
    struct premise usual;       /* room for the premise's */

    bool started;
    struct finding finding;
    struct selection selection; /* the rows that were added last */
    bool impossible;            /* the fit gives some region what it cannot have */
    double unseen;              /* the share of the regions' time that lies in gaps */
    struct sums sums;
    struct solution solution;
    struct solution other; /* with the calls' terms that are in doubt, or with samples as exact */
};

/* How far on the design must be settled for a search to be worth its while. */
double regression_wanted_time(const struct regression *regression);

/* Adds the rows that lie within the design's settled time. The first call searches. */
bool regression_advance(struct regression *regression, double settled_time);

/* The earliest time that later rows can see. */
double regression_needed_time(const struct regression *regression);

void regression_finish(struct regression *regression);
void regression_free(struct regression *regression);

struct result {
    double joules; /* NAN if there is none */
    double low;
    double high;
    double other_lag_joules; /* by how much another lag that fits as well changes it */
    enum obstacle obstacle;  /* the main cause of the interval's width */
};

/* The sum of the terms with these weights, and its 95% interval. */
struct result regression_result(struct regression *regression, const double *weights);
