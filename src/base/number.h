/* Numbers and durations as users type them, whatever the program's locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The library and the command do without libm, and so without fmin, fmax and llround. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high)
{
    return greater(low, lesser(value, high));
}

static inline int64_t lesser_ns(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater_ns(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Halves go away from 0. The value must fit. */
static inline int64_t nearest(double value)
{
    return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

/* Reads a finite decimal number. Returns what follows it, or NULL if there is none. */
const char *number_scan(const char *text, double *value);

/* In these, `what` names the option or variable in the error. */
bool number_parse(const char *what, const char *text, double least, double *value,
                  struct error *error);
bool duration_parse(const char *what, const char *text, int64_t *duration_ns, struct error *error);
