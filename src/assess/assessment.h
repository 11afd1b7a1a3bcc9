/* What a survey shows of each mechanism. */
#pragma once

#include "analysis/sensor/response.h"
#include "assess/survey.h"

enum trait {
    TRAIT_READ,
    TRAIT_READ_P99,
    TRAIT_POLL,
    TRAIT_PERIOD,
    TRAIT_JITTER,
    /* From here on, they take a known load or a reference. */
    TRAIT_WINDOW, /* the boxcar and twice the time constant */
    TRAIT_BOXCAR,
    TRAIT_TAU,
    TRAIT_LAG,
    TRAIT_RISE,
    TRAIT_FALL,
    TRAIT_UNOBSERVED,
    TRAIT_MISSED_PULSES,
    TRAIT_ALIAS,
    TRAIT_SHORTEST_PERIOD,
    TRAIT_SHORTEST_REGION,
    TRAIT_LOW,
    TRAIT_HIGH,
    TRAIT_NOISE,
    /* And these take a reference. */
    TRAIT_GAIN,
    TRAIT_OFFSET,
    TRAIT_ENERGY_ERROR,
    TRAIT_COUNT,
};

enum measure {
    IN_SECONDS,
    IN_WATTS,
    IN_PERCENT,
    IN_TIMES
};

extern const struct trait_name {
    const char *key;
    const char *label;
    enum measure measure;
} trait_names[TRAIT_COUNT];

/* A counter's power under one steady load, when it was read at one rate. */
struct polling {
    double interval;
    struct estimate watts;
};

struct rating {
    const struct mechanism *mechanism;
    size_t place;      /* of that in the survey */
    char unrated[400]; /* why it has no figures at all, or empty */
    char verdict[512];
    struct estimate traits[TRAIT_COUNT];
    struct fit fit;
    bool ranked;                /* all are but a reference log */
    bool traced;                /* the fit is to the reference, and not to the edges */
    bool early;                 /* it shows the wave beforehand, so the clocks differ */
    struct response *responses; /* from the longest period down */
    size_t response_count;
    struct polling *pollings;
    size_t polling_count;
    double disturbed_below; /* the shortest time between reads that leaves it right; or 0 */
    struct notes notes;

    struct updates updates;
    double *fitted_watts; /* for each update, if the fit follows */
};

/* The ratings are ranked, and the unrated come last. A zeroed struct is empty. */
struct assessment {
    const struct survey *survey;
    struct rating *ratings;
    size_t count;
    size_t rated_count;
    struct notes notes;
};

void assessment_free(struct assessment *assessment);

/* NULL if it is not known, and then `why` says why. */
const char *rating_filter(const struct rating *rating, const char **why);

/* Whether a fast load can pass for a slow one: 1, 0, or -1 if that is not known. */
int rating_aliases(const struct rating *rating, const char **why);

/* measured, simulated or imported. */
const char *survey_source(const struct survey *survey);

struct quantity {
    char text[96];
};

/* With three digits and its unit, as in 25.1 ms. */
struct quantity quantity_text(double value, enum measure measure);

/* The same with its interval, or else its upper bound; - if it has neither. */
struct quantity estimate_text(struct estimate estimate, enum measure measure);

const char *stage_name(enum stage_kind kind);
