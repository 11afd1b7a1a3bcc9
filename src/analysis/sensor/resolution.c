#include "analysis/sensor/resolution.h"

#include "analysis/sensor/response.h"
#include "base/number.h"

#define KEPT_AMPLITUDE 0.7

static struct estimate derive(const struct sensor_facts *facts,
                              double (*figure)(const struct sensor_facts *, const struct shape *))
{
    double value = figure(facts, &facts->fit->shape);
    struct estimate estimate = estimate_around(value, 0);
    const struct shape *ends[] = {&facts->fit->shortest, &facts->fit->longest};
    for (int corner = 0; corner < 4; corner++) {
        struct shape shape = *ends[corner / 2];
        shape.terms[LAG] = ends[corner % 2]->terms[LAG];
        estimate.low = lesser(estimate.low, figure(facts, &shape));
        estimate.high = greater(estimate.high, figure(facts, &shape));
    }
    return estimate;
}

/* An exponential filter averages noise as a window of twice its time constant does. */
static double unobserved(const struct sensor_facts *facts, const struct shape *shape)
{
    return greater(1 - (shape->terms[WINDOW] + 2 * shape->terms[TAU]) / facts->period, 0);
}

struct estimate resolution_unobserved(const struct sensor_facts *facts)
{
    return derive(facts, unobserved);
}

static double alias(const struct sensor_facts *facts, const struct shape *shape)
{
    /* A window longer than the period leaves out no time, whatever its side lobes pass. */
    struct shape short_shape = *shape;
    short_shape.terms[WINDOW] = lesser(shape->terms[WINDOW], facts->period);
    return fabs(response_of_shape(&short_shape, facts->period));
}

struct estimate resolution_alias(const struct sensor_facts *facts)
{
    return derive(facts, alias);
}

static double shortest_period(const struct sensor_facts *facts, const struct shape *shape)
{
    double low = shape->terms[WINDOW];
    double high = 10 * shape_reach(shape);
    for (int round = 0; round < 40 && high > 0; round++) {
        double middle = (low + high) / 2;
        *(response_of_shape(shape, middle) < KEPT_AMPLITUDE ? &low : &high) = middle;
    }
    return greater(high, 2 * facts->period);
}

struct estimate resolution_period(const struct sensor_facts *facts)
{
    return derive(facts, shortest_period);
}

/*
 * At worst, the edges put `blur` seconds of the swing on the wrong side: the delay, and the time
 * between updates. Noise adds two standard deviations of a mean of length / period readings.
 */
static double shortest_region(const struct sensor_facts *facts, const struct shape *shape)
{
    double period = facts->period;
    double window = shape->terms[WINDOW];
    double blur = fabs(shape->terms[LAG]) + shape->terms[TAU] + period +
                  (facts->counter ? fabs(window - period) : window) / 2;
    double edges = blur * (facts->high_watts - facts->low_watts) / facts->high_watts;
    double noise = 2 * facts->fit->noise_watts / facts->high_watts * sqrt(period);
    double root =
        (noise + sqrt(noise * noise + 4 * REGION_TOLERANCE * edges)) / (2 * REGION_TOLERANCE);
    return greater(root * root, blur);
}

struct estimate resolution_region(const struct sensor_facts *facts)
{
    return derive(facts, shortest_region);
}
