#include "analysis/correlation.h"

#include <math.h>
#include <stdbool.h>

#include "base/number.h"

/* A relative spread below this is rounding. */
#define LEAST_SPREAD 1e-6

/* Welford's update, which loses nothing to a large mean. */
void correlation_add(struct correlation *correlation, double x, double y)
{
    if (isnan(x) || isnan(y))
        return;
    double count = (double)++correlation->count;
    double off_x = x - correlation->mean_x;
    double off_y = y - correlation->mean_y;
    correlation->mean_x += off_x / count;
    correlation->mean_y += off_y / count;
    correlation->squares_x += off_x * (x - correlation->mean_x);
    correlation->squares_y += off_y * (y - correlation->mean_y);
    correlation->products += off_x * (y - correlation->mean_y);
}

static bool varies(double squares, double mean, size_t count)
{
    return count > 1 && sqrt(squares / (double)count) > LEAST_SPREAD * fabs(mean);
}

double correlation_value(const struct correlation *correlation)
{
    if (!varies(correlation->squares_x, correlation->mean_x, correlation->count) ||
        !varies(correlation->squares_y, correlation->mean_y, correlation->count))
        return NAN;
    return clamp(correlation->products / sqrt(correlation->squares_x * correlation->squares_y), -1,
                 1);
}
