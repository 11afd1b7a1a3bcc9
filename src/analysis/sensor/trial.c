#include "analysis/sensor/trial.h"

#include "analysis/sensor/simplex.h"
#include "base/number.h"

struct trial trial_of(struct trials *trials, struct shape shape, unsigned free_terms)
{
    const struct update *updates = trials->updates.items;
    double count = (double)trials->updates.count;
    double mean_x = 0;
    double mean_y = 0;
    size_t hint = 0;
    wave_set_tau(trials->wave, shape.terms[TAU]);
    for (size_t i = 0; i < trials->updates.count; i++) {
        trials->shaped[i] = shape_apply(&shape, trials->wave, &updates[i], &hint);
        mean_x += trials->shaped[i];
        mean_y += updates[i].watts;
    }
    mean_x /= count;
    mean_y /= count;
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (size_t i = 0; i < trials->updates.count; i++) {
        double x = trials->shaped[i] - mean_x;
        double y = updates[i].watts - mean_y;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    /* A wave that the window has flattened varies only by rounding. */
    double gain = xy > 0 && xx > 1e-10 * count * mean_x * mean_x ? xy / xx : 0;
    /* Readings without noise would make any rounding look like a finding. */
    double cost = greater(yy - gain * xy, 0) + 1e-7 * yy;
    return (struct trial){shape, free_terms, gain, mean_y - gain * mean_x, cost};
}

struct search {
    struct trials *trials;
    struct trial start;
};

static struct trial trial_at(const struct search *search, const double *point)
{
    struct trials *trials = search->trials;
    struct shape shape = search->start.shape;
    for (enum term term = 0; term < TERMS; term++) {
        if (!(search->start.free_terms & 1U << term))
            continue;
        double value = *point++;
        shape.terms[term] = term == LAG ? clamp(value, -trials->max_lag, trials->max_lag)
                                        : lesser(fabs(value), trials->max_window);
    }
    return trial_of(trials, shape, search->start.free_terms);
}

static double cost_at(void *search, const double *point)
{
    return trial_at(search, point).cost;
}

struct trial trial_refine(struct trials *trials, struct trial start, double step)
{
    struct search search = {trials, start};
    struct objective objective = {cost_at, &search};
    double point[SIMPLEX_MAX] = {0};
    for (enum term term = 0; term < TERMS; term++) {
        if (start.free_terms & 1U << term)
            point[objective.size++] = start.shape.terms[term];
    }
    simplex_minimise(&objective, point, step);
    return trial_at(&search, point);
}

double trial_step(const struct trials *trials, const struct shape *shape)
{
    return greater(shape->terms[WINDOW] + 2 * shape->terms[TAU], trials->updates.step / 2) / 3;
}
