#include "analysis/sensor/response.h"

#include <complex.h>

#include "analysis/correlation.h"
#include "base/number.h"

#define STAGE_UPDATES_MIN 6
#define DEGREES (180 / M_PI)

double response_of_shape(const struct shape *shape, double period)
{
    double angle = M_PI * shape->terms[WINDOW] / period;
    return (angle > 0 ? sin(angle) / angle : 1) / hypot(1, 2 * M_PI * shape->terms[TAU] / period);
}

static double phase_of_shape(const struct shape *shape, double omega)
{
    return -omega * (shape->terms[LAG] + shape->terms[WINDOW] / 2) -
           atan(omega * shape->terms[TAU]);
}

/* The unfiltered wave's component at one frequency, with time counted from `from`. */
static double complex fundamental(const struct wave *wave, double from, double to, double omega)
{
    double complex sum = 0;
    double time = from;
    for (size_t i = wave_find(wave, from, 0); time < to; i++) {
        double end = i + 1 < wave->count ? lesser(wave->knots[i + 1].time, to) : to;
        sum += wave->knots[i].level * I / omega *
               (cexp(-I * omega * (end - from)) - cexp(-I * omega * (time - from)));
        time = end;
    }
    return 2 * sum / (to - from);
}

/* What the updates of a stage add up to. */
struct sums {
    struct correlation cosine; /* each against the fit's errors */
    struct correlation sine;
    struct correlation both; /* the cosine against the sine */
    struct correlation wave; /* against the readings */
    double extra;
};

static struct sums add_up(const struct updates *updates, const struct wave *wave,
                          const struct fit *fit, double from, double to, double omega)
{
    struct sums sums = {0};
    size_t hint = 0;
    double delay = shape_delay(&fit->shape);
    for (size_t i = updates_find(updates, from + delay);
         i < updates->count && updates->items[i].time < to + delay; i++) {
        const struct update *update = &updates->items[i];
        double error =
            update->watts - fit_watts(fit, shape_apply(&fit->shape, wave, update, &hint));
        double angle = omega * (update->time - from);
        correlation_add(&sums.cosine, cos(angle), error);
        correlation_add(&sums.sine, sin(angle), error);
        correlation_add(&sums.both, cos(angle), sin(angle));
        correlation_add(&sums.wave, wave->knots[wave_find(wave, update->time, hint)].level,
                        update->watts);
        sums.extra += (update->extra - sums.extra) / (double)sums.wave.count;
    }
    return sums;
}

/*
 * A square wave's harmonics alias onto its own frequency. So the fitted shape takes them out, and
 * what is left at that frequency is added to the shape's own response.
 */
static void demodulate(struct response *response, const struct sums *sums, const struct fit *fit,
                       double complex drive)
{
    const struct correlation *both = &sums->both;
    double determinant = both->squares_x * both->squares_y - pow(both->products, 2);
    double a = sums->cosine.products * both->squares_y - sums->sine.products * both->products;
    double b = sums->sine.products * both->squares_x - sums->cosine.products * both->products;
    double unexplained =
        sums->sine.squares_y - (a * sums->cosine.products + b * sums->sine.products) / determinant;
    double noise = fmax(fit->noise_watts, sqrt(unexplained / (double)(both->count - 3)));
    double margin =
        2 * noise * sqrt(greater(both->squares_x, both->squares_y) / determinant) / cabs(drive);

    struct shape shape = fit->shape;
    shape.terms[WINDOW] += sums->extra;
    double kept = response_of_shape(&shape, response->period);
    double phase = phase_of_shape(&shape, 2 * M_PI / response->period);
    double complex found = kept + (a - I * b) / determinant / drive * cexp(-I * phase);
    response->predicted = fabs(kept);
    response->amplitude = response->phase =
        estimate_unknown("the updates fell on too little of the wave");
    if (!(margin < 0.3))
        return;
    response->amplitude = estimate_around(cabs(found), margin);
    response->amplitude.low = greater(response->amplitude.low, 0);
    response->phase =
        cabs(found) > 2 * margin
            ? estimate_around((phase + carg(found)) * DEGREES, asin(margin / cabs(found)) * DEGREES)
            : estimate_unknown("too little of the wave is left");
}

bool response_measure(struct response *response, const struct updates *updates,
                      const struct wave *wave, const struct fit *fit, double from, double to,
                      double period)
{
    double omega = 2 * M_PI / period;
    to = from + floor((to - from) / period + 0.01) * period;
    struct sums sums = add_up(updates, wave, fit, from, to, omega);
    if (sums.wave.count < STAGE_UPDATES_MIN)
        return false;
    struct wave plain = {wave->knots, wave->count};
    size_t hint = 0;
    double turns = updates->step / period;
    *response = (struct response){
        .period = period,
        .correlation = correlation_value(&sums.wave),
        .mean_error = sums.wave.mean_y / fit_watts(fit, wave_mean(&plain, from, to, &hint)) - 1,
        .alias_period = turns > 0.5 ? updates->step / fabs(turns - round(turns)) : NAN,
    };
    demodulate(response, &sums, fit, fit->gain.value * fundamental(wave, from, to, omega));
    return true;
}

struct estimate response_missed_pulses(const struct updates *updates, const struct wave *edges,
                                       const struct fit *fit, double low_watts, double high_watts,
                                       double from, double to)
{
    size_t hint = 0;
    /* A sensor that saw all of the time would read three times this above rest. */
    double trace_watts = wave_mean(edges, from, to, &hint) * (high_watts - low_watts) / 3;
    if (trace_watts < 2 * fit->noise_watts)
        return estimate_unknown("a pulse is too small beside its noise");
    double count = 0;
    double missed = 0;
    double lag = fit->shape.terms[LAG];
    for (size_t i = updates_find(updates, from + lag + shape_reach(&fit->shape));
         i < updates->count && updates->items[i].time < to + lag; i++) {
        count++;
        missed += updates->items[i].watts < low_watts + trace_watts;
    }
    if (count < UPDATES_MIN)
        return estimate_unknown("too few pulses were sent");
    double share = missed / count;
    /* The pulses slide evenly, so noise decides only those at either end of the window. */
    double margin = 2 / count + 0.06;
    return (struct estimate){share, greater(share - margin, 0), lesser(share + margin, 1)};
}
