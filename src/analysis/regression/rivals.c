#include "analysis/regression/rivals.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/mean.h"
#include "base/number.h"

/* In variances: what rules a rival out, and the most that one group adds to that. */
#define DECISIVE 14
#define GROUP_VOICE 6
#define CHI_SQUARED_95 3.84

/* Of the bench's latest trial. */
static bool add_rival(struct finding *finding, const struct bench *bench, const double *values,
                      struct rival rival)
{
    rival.shifts = calloc(finding->terms, sizeof *rival.shifts);
    if (!rival.shifts)
        return false;
    for (size_t term = 0; term < finding->terms; term++)
        rival.shifts[term] = bench->solution.values[term] - values[term];
    finding->rivals[finding->rival_count++] = rival;
    return true;
}

/* Leaves the bench at the end of the 95% interval, as near as a few trials find it. */
static void go_to_margin(struct bench *bench, const struct trial *best, enum direction direction,
                         double variance)
{
    double step = bench->fine / 4;
    for (int turn = 0; turn < 4; turn++) {
        struct aperture up = aperture_moved(bench, best->aperture, direction, step);
        double rise = (bench_trial(bench, up).cost - best->cost) / (CHI_SQUARED_95 * variance);
        if (rise > 0.7 && rise < 1.5)
            return;
        step *= clamp(1 / sqrt(greater(rise, 1e-9)), 0.1, 6);
    }
}

/*
 * Whether the bench's latest trial may be as good as the best, once it has paid `penalty` variances
 * more. It goes group by group, so that neither a poor model nor a row or two can decide it.
 */
static bool fits_as_well(const struct bench *bench, const double *best_squares, double variance,
                         double penalty)
{
    struct mean excess = {0};
    for (size_t group = 0; group < GROUPS; group++) {
        double more = solution_group_squares(&bench->solution, group) - best_squares[group];
        if (bench->sums.exposures[group] > 0)
            mean_add(&excess, lesser(more / variance, GROUP_VOICE));
    }
    double count = (double)excess.count;
    return !(count * excess.value + penalty > greater(DECISIVE, count * mean_margin(&excess)));
}

bool rivals_find(struct finding *finding, struct bench *bench, const struct trial *best,
                 const struct valleys *lags, const struct valleys *windows)
{
    double *values = calloc(finding->terms, sizeof *values);
    bool ok = values && bench_open(bench, GROUPS);
    double squares[GROUPS];
    if (ok) {
        bench_trial(bench, best->aperture);
        for (size_t term = 0; term < finding->terms; term++)
            values[term] = bench->solution.values[term];
        for (size_t group = 0; group < GROUPS; group++)
            squares[group] = solution_group_squares(&bench->solution, group);
    }
    double variance = bench->solution.variance;
    double best_penalty = (best->cost - bench->solution.squares) / variance;
    for (size_t i = 0; ok && i < lags->count + windows->count; i++) {
        const struct aperture *other =
            i < lags->count ? &lags->items[i].aperture : &windows->items[i - lags->count].aperture;
        if (fabs(other->lag - best->aperture.lag) < bench->fine &&
            (i < lags->count ||
             (other->tau == best->aperture.tau && other->blur == best->aperture.blur &&
              fabs(other->window - best->aperture.window) < bench->fine / 2)))
            continue;
        struct trial trial = bench_trial(bench, *other);
        double penalty = (trial.cost - bench->solution.squares) / bench->solution.variance;
        double excess = greater(trial.cost - best->cost, 0) / variance;
        if (fits_as_well(bench, squares, variance, penalty - best_penalty))
            ok = add_rival(finding, bench, values,
                           (struct rival){*other, .far = true,
                                          .spread = sqrt(greater(1 - excess / CHI_SQUARED_95, 0))});
    }
    for (enum direction direction = 0; ok && direction < DIRECTION_COUNT; direction++) {
        if (!trial_is_free(bench, best, direction))
            continue;
        go_to_margin(bench, best, direction, variance);
        ok = add_rival(finding, bench, values, (struct rival){0});
    }
    free(values);
    return ok;
}
