#include "analysis/sensor/fit.h"

#include <stdlib.h>

#include "analysis/sensor/doubt.h"
#include "analysis/sensor/drift.h"
#include "base/number.h"

#define FITTED_MAX 2000
#define LAGS_MAX 400
/* A window or a time constant must rest on this many updates. */
#define SUPPORT_MIN 5
/* One fit is clearly better than another if it saves this many variances. */
#define CLEARLY 16

enum {
    BOXCAR = 1U << LAG | 1U << WINDOW,
    LOWPASS = 1U << LAG | 1U << TAU,
};

static double nearness(const struct fit_request *request, size_t index, size_t *hint)
{
    const struct wave *edges = request->edges;
    if (!edges)
        return 1;
    double time = request->updates->items[index].time;
    *hint = wave_find(edges, time, *hint);
    double distance = fabs(time - edges->knots[*hint].time);
    if (*hint + 1 < edges->count)
        distance = lesser(distance, edges->knots[*hint + 1].time - time);
    return 1 / sqrt(1 + distance / request->updates->step);
}

/* Of many updates, keeps most of those near an edge. The choice must not depend on their values. */
static void thin(struct updates *kept, const struct fit_request *request)
{
    const struct updates *all = request->updates;
    double total = 0;
    size_t hint = 0;
    for (size_t i = 0; i < all->count; i++)
        total += nearness(request, i, &hint);
    for (size_t i = 0; i < all->count && kept->count < FITTED_MAX; i++) {
        /* The golden ratio's multiples are even, and keep time with no wave. */
        double lot = fmod((double)i * 0.6180339887498949, 1);
        if (all->count <= FITTED_MAX ||
            lot * total < 0.95 * FITTED_MAX * nearness(request, i, &hint))
            kept->items[kept->count++] = all->items[i];
    }
}

static struct trial better(struct trial a, struct trial b)
{
    return b.cost < a.cost ? b : a;
}

/* From wide to narrow, tries lags near zero and near the best delay so far. */
static struct trial search(struct trials *trials, unsigned free_terms, double own_window)
{
    struct trial best = {.cost = INFINITY};
    for (int round = 0;; round++) {
        double width = trials->max_window * pow(1.5, -round);
        if (round > 0 && width < trials->updates.step / 12)
            break;
        struct shape shape = {{0, width, 0}};
        if (free_terms == LOWPASS)
            shape = (struct shape){{0, own_window, width / 2}};
        double step = trial_step(trials, &shape);
        double centres[] = {2 * step, shape_delay(&best.shape) - shape_delay(&shape)};
        for (int place = 0; place < 2 * 13; place++) {
            double lag = centres[place / 13] + step * (place % 13 - 6);
            shape.terms[LAG] = clamp(lag, -trials->max_lag, trials->max_lag);
            best = better(best, trial_of(trials, shape, free_terms));
        }
    }
    return trial_refine(trials, best, trial_step(trials, &best.shape));
}

/* The best fit that a ridge parts from the given one, as under a periodic load. */
static struct trial find_rival(struct trials *trials, const struct trial *best)
{
    double step = trial_step(trials, &best->shape);
    struct trial rival = {.cost = INFINITY};
    for (int side = -1; side <= 1; side += 2) {
        struct shape shape = best->shape;
        double ridge = best->cost;
        for (int place = 0; place < LAGS_MAX / 2; place++) {
            shape.terms[LAG] += side * step;
            if (fabs(shape.terms[LAG]) > trials->max_lag)
                break;
            struct trial trial = trial_of(trials, shape, best->free_terms);
            ridge = greater(ridge, trial.cost);
            if (trial.cost - best->cost < (ridge - best->cost) / 2)
                rival = better(rival, trial);
        }
    }
    if (isinf(rival.cost))
        return rival;
    rival = trial_refine(trials, rival, step / 2);
    if (fabs(shape_delay(&rival.shape) - shape_delay(&best->shape)) < 2 * step)
        rival.cost = INFINITY;
    return rival;
}

/* What the shapes have to be told apart by. */
struct contest {
    struct trial best;
    double other_cost; /* of the best with the other kind of filter */
    double fuller_lag; /* with both kinds, if that fits a little better; or NAN */
    double rival_cost; /* of the best with another lag */
};

static struct trial with_both(struct trials *trials, struct trial start)
{
    double step = trial_step(trials, &start.shape);
    start.free_terms = BOXCAR | LOWPASS;
    return trial_refine(trials, trial_refine(trials, start, step), step / 4);
}

/* What a plainer fit costs beyond this one, in variances of the errors at the edges. */
static double lead(struct trials *trials, const struct trial *trial, double plainer_cost)
{
    return (plainer_cost - trial->cost) / doubt_of(trials, trial, LAG).variance;
}

static struct contest hold_contest(struct trials *trials, double own_window)
{
    struct trial boxcar = search(trials, BOXCAR, own_window);
    struct trial lowpass = search(trials, LOWPASS, own_window);
    /* A window is the plainer account, so it wins a tie. */
    bool smooth = lead(trials, &lowpass, boxcar.cost) > CLEARLY;
    struct contest contest = {smooth ? lowpass : boxcar, smooth ? boxcar.cost : lowpass.cost};
    struct trial both = better(with_both(trials, boxcar), with_both(trials, lowpass));
    double gained = lead(trials, &both, contest.best.cost);
    contest.fuller_lag = gained > CLEARLY / 4.0 ? both.shape.terms[LAG] : NAN;
    /* No real sensor is exactly either, so a second term must also explain a good part. */
    if (gained > CLEARLY && both.cost < contest.best.cost / 1.1)
        contest = (struct contest){both, INFINITY, NAN};
    struct trial rival = find_rival(trials, &contest.best);
    contest.rival_cost = greater(rival.cost, contest.best.cost);
    contest.best = better(contest.best, rival);
    return contest;
}

static struct estimate judge_width(struct estimate width, const struct doubt *doubt,
                                   const struct trials *trials)
{
    if (width.high >= trials->max_window * 0.999)
        return estimate_unknown("it may be as long as the data allow to tell; record for longer");
    if (doubt->support < SUPPORT_MIN && width.high > trials->updates.step / 10)
        return estimate_at_most(greater(width.high, trials->updates.step),
                                "too few updates caught an edge; it takes a load with many edges");
    if (width.low <= 0 || doubt->support < SUPPORT_MIN)
        return estimate_at_most(width.high, "it is shorter than these data can show");
    return width;
}

static enum filter name_filter(const struct fit *fit, const struct fit_request *request, bool tie)
{
    const struct estimate *window = &fit->terms[WINDOW];
    double slack = request->updates->step / 10;
    /* Of the two, the one that spreads an edge more. */
    if (fit->terms[TAU].value * sqrt(12) > fit->shape.terms[WINDOW] - request->own_window)
        return FILTER_EXPONENTIAL;
    if (fit->shape.terms[TAU] > 0 && !(window->value > request->own_window))
        return FILTER_UNKNOWN;
    if (window->high <= request->own_window + slack &&
        (request->own_window > 0 || !(window->value > 0)))
        return FILTER_NONE;
    if (window->low <= request->own_window && request->own_window > 0)
        return window->value <= request->own_window + slack ? FILTER_NONE : FILTER_UNKNOWN;
    return estimate_is_known(*window) && !tie ? FILTER_MOVING_AVERAGE : FILTER_UNKNOWN;
}

static void find_intervals(struct fit *fit, struct trials *trials, const struct contest *contest)
{
    const struct trial *best = &contest->best;
    fit->terms[WINDOW] = estimate_observed(best->shape.terms[WINDOW]);
    fit->terms[TAU] = estimate_unknown("no exponential filter shows");
    for (enum term term = 0; term < TERMS; term++) {
        if (!(best->free_terms & 1U << term))
            continue;
        struct doubt doubt = doubt_of(trials, best, (int)term);
        struct estimate found = doubt_interval(&doubt, trials, best, term);
        if (term == LAG)
            found = (struct estimate){found.value, fmin(found.low, contest->fuller_lag),
                                      fmax(found.high, contest->fuller_lag)};
        /* Doubt about the updates' times blurs the edges, as a longer window would. */
        if (term == WINDOW) {
            double sharp = sqrt(greater(pow(found.low, 2) - pow(trials->updates.blur, 2), 0));
            fit->terms[LAG].high += (found.low - sharp) / 2;
            found.low = sharp;
        }
        if (term != LAG)
            fit->terms[term] = judge_width(found, &doubt, trials);
        else if (contest->rival_cost - best->cost < CLEARLY * doubt.variance)
            fit->terms[LAG] = estimate_unknown("two lags fit equally well, since the load repeats; "
                                               "bound it with --max-lag");
        else if (greater(-found.low, found.high) >= trials->max_lag * 0.999)
            fit->beyond = true;
        else
            fit->terms[LAG] = found;
        fit->shortest.terms[term] = term == LAG || fit->terms[term].low > 0 ? found.low : 0;
        fit->longest.terms[term] = fmax(found.high, fit->terms[term].high);
    }
}

static void conclude(struct fit *fit, struct trials *trials, const struct fit_request *request)
{
    struct contest contest = hold_contest(trials, request->own_window);
    const struct trial *best = &contest.best;
    double count = (double)trials->updates.count;
    double flat_cost = trial_of(trials, (struct shape){{-1e9}}, 0).cost;
    *fit = (struct fit){
        .follows = doubt_is_overcome(trials, best),
        .shape = best->shape,
        .shortest = best->shape,
        .longest = best->shape,
        .gain = estimate_around(best->gain, doubt_of(trials, best, GAIN).margin),
        .offset = estimate_around(best->offset, doubt_of(trials, best, OFFSET).margin),
        .noise_watts = sqrt(best->cost / (count - UNKNOWNS)),
        .explained = 1 - best->cost / flat_cost,
    };
    if (!fit->follows)
        return;
    find_intervals(fit, trials, &contest);
    if (best->shape.terms[TAU] > 0 && isnan(fit->terms[TAU].high))
        fit->terms[WINDOW] = fit->terms[TAU];
    bool tie = lead(trials, best, contest.other_cost) < CLEARLY / 4.0;
    fit->filter = name_filter(fit, request, tie);
    fit->drift = drift_of(trials, best);
}

static void drop_falls(struct updates *updates, const struct wave *edges, const struct shape *shape)
{
    double margin = shape_reach(shape) + fabs(shape->terms[LAG]) + 2 * updates->step;
    size_t kept = 0;
    for (size_t i = 0; i < updates->count; i++) {
        size_t first = wave_find(edges, updates->items[i].time - margin, 0);
        size_t last = wave_find(edges, updates->items[i].time + margin, first);
        if (first == last || (last == first + 1 && edges->knots[last].level > 0))
            updates->items[kept++] = updates->items[i];
    }
    updates->count = kept;
}

/* A load starts when it is told to, but may tail off before its end, as a GPU's blocks finish. */
static void prefer_rises(struct fit *fit, struct trials *trials, const struct fit_request *request)
{
    size_t count = trials->updates.count;
    if (!fit->follows || request->wave != request->edges ||
        fit->noise_watts < fit->gain.value / 200)
        return;
    drop_falls(&trials->updates, request->edges, &fit->shape);
    struct fit rises;
    if (2 * trials->updates.count < count || trials->updates.count < UPDATES_MIN)
        return;
    conclude(&rises, trials, request);
    rises.rises_only = true;
    if (rises.follows && !rises.beyond && rises.filter != FILTER_UNKNOWN &&
        rises.noise_watts < fit->noise_watts / 3)
        *fit = rises;
}

bool fit_find(struct fit *fit, const struct fit_request *request)
{
    const struct updates *all = request->updates;
    struct trials trials = {
        .updates = {calloc(FITTED_MAX, sizeof *all->items), 0, all->step, all->slip, all->blur},
        .wave = request->wave,
        .max_lag = request->max_lag,
        .max_window = (all->items[all->count - 1].time - all->items->time) / 3,
        .shaped = calloc(FITTED_MAX, sizeof *trials.shaped),
        .columns = calloc(FITTED_MAX, UNKNOWNS * sizeof *trials.columns),
    };
    bool ok = trials.updates.items && trials.shaped && trials.columns;
    *fit = (struct fit){0};
    if (ok) {
        thin(&trials.updates, request);
        conclude(fit, &trials, request);
        prefer_rises(fit, &trials, request);
    }
    wave_set_tau(request->wave, fit->shape.terms[TAU]);
    free(trials.updates.items);
    free(trials.shaped);
    free(trials.columns);
    return ok;
}
