/* Pearson's correlation, from pairs as they come. */
#pragma once

#include <stddef.h>

/* A zeroed struct has no pair. */
struct correlation {
    size_t count;
    double mean_x;
    double mean_y;
    double squares_x; /* sums, about the means */
    double squares_y;
    double products;
};

/* A pair with a NAN is left out. */
void correlation_add(struct correlation *correlation, double x, double y);

/* NAN if either side did not vary. */
double correlation_value(const struct correlation *correlation);
