/* A figure with its 95% interval, or the reason why the data cannot tell it. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Each number is NAN where it is not known. An unknown value may have an upper bound. */
struct estimate {
    double value;
    double low;
    double high;
    const char *why; /* the value is not known; never freed */
};

static inline struct estimate estimate_unknown(const char *why)
{
    return (struct estimate){NAN, NAN, NAN, why};
}

static inline struct estimate estimate_at_most(double high, const char *why)
{
    return (struct estimate){NAN, NAN, high, why};
}

static inline struct estimate estimate_around(double value, double margin)
{
    return (struct estimate){value, value - margin, value + margin, NULL};
}

/* What was simply seen, and so has no interval. */
static inline struct estimate estimate_observed(double value)
{
    return (struct estimate){value, NAN, NAN, NULL};
}

static inline bool estimate_is_known(struct estimate estimate)
{
    return !isnan(estimate.value);
}
