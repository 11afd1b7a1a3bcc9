#include "analysis/regression/valleys.h"

#include <math.h>

#include "base/array.h"
#include "base/number.h"

#define BEST_VALLEYS 4
/* Drifts are tried on either side until they have taken this many rows. */
#define DRIFT_ROWS 900
/* A valley that a scan finds this many times as high as the best will not come down to it. */
#define FAR_BEHIND 30
/* Two trials tell different stories if a power differs by this share of the mean. */
#define OTHER_STORY 0.2

bool trials_tell_alike(const struct bench *bench, const struct trial *a, const struct trial *b)
{
    for (size_t i = 0; i < SIGNATURE; i++) {
        if (fabs(a->powers[i] - b->powers[i]) > OTHER_STORY * bench->solution.mean_watts)
            return false;
    }
    return true;
}

void valleys_add(const struct bench *bench, struct valleys *valleys, const struct trial *trial)
{
    struct valleys old = *valleys;
    bool placed = false;
    valleys->count = 0;
    for (size_t i = 0; (i < old.count || !placed) && valleys->count < VALLEYS;) {
        bool is_new = !placed && (i == old.count || trial->cost < old.items[i].cost);
        const struct trial *next = is_new ? trial : &old.items[i++];
        placed |= is_new;
        bool told = false;
        for (size_t j = 0; valleys->count >= BEST_VALLEYS && j < valleys->count; j++)
            told |= trials_tell_alike(bench, next, &valleys->items[j]);
        if (!told)
            valleys->items[valleys->count++] = *next;
    }
}

/* No step may pass over a whole window, whatever it costs. */
static double lag_step(const struct bench *bench, double window, double trials)
{
    double affordable = 2 * bench->premise->max_lag / trials;
    return greater(bench->fine, lesser(affordable, greater(window, bench->premise->blur) / 2));
}

struct slope {
    struct trial before;
    bool falling;
};

static void follow_slope(const struct bench *bench, struct slope *slope, struct valleys *valleys,
                         struct trial trial)
{
    if (slope->falling && trial.cost > slope->before.cost)
        valleys_add(bench, valleys, &slope->before);
    *slope = (struct slope){trial, trial.cost <= slope->before.cost};
}

static void scan_lags(struct bench *bench, struct valleys *valleys, struct aperture aperture,
                      double step)
{
    const struct premise *premise = bench->premise;
    int steps = (int)lesser(premise->max_lag / step + 1, 10 * greater(bench->allowance, 100));
    struct slope slope = {.before.cost = INFINITY};
    for (int i = -steps; i <= steps; i++) {
        aperture.lag = premise->lag + premise->max_lag * i / steps;
        follow_slope(bench, &slope, valleys, bench_trial(bench, aperture));
    }
    if (slope.falling)
        valleys_add(bench, valleys, &slope.before);
}

struct trial valleys_best_window(struct bench *bench, struct aperture aperture)
{
    const struct premise *premise = bench->premise;
    struct valleys valleys = {0};
    double least = greater(premise->least_window, bench->selection.rows->step / 16);
    for (int parts = 1; premise->most_window >= parts * least; parts *= 2) {
        aperture.window = premise->most_window / parts;
        aperture.blur = premise->tau > 0 ? 0 : greater(premise->blur, aperture.window / 2);
        scan_lags(
            bench, &valleys, aperture,
            greater(aperture.window / 3, lag_step(bench, aperture.window, bench->allowance / 16)));
    }
    struct trial best = {.cost = INFINITY};
    for (size_t i = 0; i < valleys.count && i < BEST_VALLEYS; i++) {
        struct trial *trial = &valleys.items[i];
        trial_settle(bench, trial, trial->aperture.window / 6);
        aperture = trial->aperture;
        aperture.blur = premise->blur;
        struct trial sharp = bench_trial(bench, aperture);
        if (sharp.cost < trial->cost || bench->design->sampled_ns)
            *trial = sharp;
        if (trial->cost < best.cost)
            best = *trial;
    }
    return best;
}

struct trial valleys_of_lags(struct bench *bench, struct valleys *valleys, struct aperture aperture)
{
    double step = lag_step(bench, aperture.window, bench->allowance / 2);
    valleys->count = 0;
    scan_lags(bench, valleys, aperture, step);
    struct trial best = valleys->items[0];
    for (size_t i = 0; i < valleys->count; i++) {
        /* So far behind, it would not catch up. */
        if (valleys->items[i].cost > 2 * best.cost && bench_is_pressed(bench))
            continue;
        trial_settle(bench, &valleys->items[i], step / 2);
        if (valleys->items[i].cost < best.cost)
            best = valleys->items[i];
    }
    return best;
}

struct trial valleys_of_windows(struct bench *bench, struct valleys *valleys, struct trial best)
{
    const struct premise *premise = bench->premise;
    const struct aperture own = best.aperture;
    double range = lesser(premise->most_window, 4 * (own.window + bench->selection.rows->step)) -
                   premise->least_window;
    double step = greater(bench->fine, range / (bench->allowance / 4));
    /* Where the other one lies: a point of this window, and the share of the other that follows it.
     */
    static const double anchors[][2] = {{0, 0}, {0.5, 0.5}, {1, 1}, {1, 0}, {0, 1}};
    for (size_t way = 0; way < ARRAY_LENGTH(anchors); way++) {
        struct slope slope = {.before.cost = -INFINITY};
        for (int i = 0; i * step < range; i++) {
            struct aperture other = own;
            other.window = premise->least_window + i * step;
            double later = anchors[way][0] * own.window - anchors[way][1] * other.window;
            follow_slope(bench, &slope, valleys,
                         bench_trial(bench, aperture_moved(bench, other, ALONG_LAG, later)));
        }
    }
    for (size_t i = 0; i < valleys->count; i++) {
        for (int round = 0; round < 2 && valleys->items[i].cost < FAR_BEHIND * best.cost; round++)
            trial_settle(bench, &valleys->items[i], step / 2);
        if (valleys->items[i].cost < best.cost * (1 - 2 / (double)bench->sums.rows)) {
            struct trial better = valleys->items[i];
            valleys->items[i] = best;
            best = better;
        }
    }
    return best;
}

struct trial valleys_of_edges(struct bench *bench, struct valleys *valleys, struct trial best)
{
    struct trial others[] = {trial_with_filter(bench, &best), trial_with_plain_edges(bench, &best)};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
        bool better = others[i].cost < best.cost;
        if (others[i].cost < INFINITY)
            valleys_add(bench, valleys, better ? &best : &others[i]);
        best = better ? others[i] : best;
    }
    return best;
}

struct aperture valleys_best_drift(struct bench *bench, struct aperture start)
{
    int steps =
        (int)lesser(bench->most_drift / bench->fine / 2, DRIFT_ROWS / (double)bench->sums.rows);
    struct trial best = {start, INFINITY};
    for (int i = -steps; steps > 1 && i <= steps; i++) {
        struct valleys valleys;
        struct trial trial = valleys_of_lags(
            bench, &valleys,
            aperture_moved(bench, start, ALONG_DRIFT, bench->most_drift * i / steps));
        best = trial.cost < best.cost ? trial : best;
    }
    start.drift = best.aperture.drift;
    return start;
}
