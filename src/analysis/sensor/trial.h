/* Trying shapes on a sensor's updates, by least squares. */
#pragma once

#include "analysis/sensor/shape.h"

/* A shape's terms are followed by these. */
enum {
    GAIN = TERMS,
    OFFSET,
    UNKNOWNS
};

struct trials {
    struct updates updates;
    struct wave *wave;
    double max_lag;    /* either side of zero */
    double max_window; /* and tau */
    double *shaped;    /* for each update, what the latest trial had it read */
    double *columns;   /* room for UNKNOWNS values for each update */
};

struct trial {
    struct shape shape;
    unsigned free_terms; /* a bit for each term that may vary */
    double gain;         /* never negative */
    double offset;
    double cost; /* the sum of squared errors */
};

struct trial trial_of(struct trials *trials, struct shape shape, unsigned free_terms);

/* The best nearby, with its terms varied by about `step` at first. */
struct trial trial_refine(struct trials *trials, struct trial start, double step);

/* The least change of a term that is worth a first step. */
double trial_step(const struct trials *trials, const struct shape *shape);
