/* Nelder and Mead's search for a minimum, which needs no derivative. */
#pragma once

#include <stddef.h>

#define SIMPLEX_MAX 3

struct objective {
    double (*cost)(void *context, const double *point); /* never negative */
    void *context;
    size_t size; /* of a point, up to SIMPLEX_MAX */
};

/* Moves the point downhill, with first steps of the given length. Returns its cost. */
double simplex_minimise(const struct objective *objective, double *point, double step);
