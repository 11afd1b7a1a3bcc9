/* Order statistics. */
#pragma once

#include <stddef.h>

void sort_values(double *values, size_t count);

/* Of sorted values, of which there is at least one. */
static inline double quantile(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)(share * (double)(count - 1) + 0.5)];
}
