#include "analysis/regression/search.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/mean.h"
#include "analysis/regression/trial.h"
#include "base/number.h"

#define BEST_VALLEYS 4
#define VALLEYS 8
/* With more columns, the terms of calls would make the search slow, and are left to the fit. */
#define COLUMNS_WITH_CALLS 16
#define LEAST_ROWS 800
#define MOST_ROWS 8000
#define TRIALS_WANTED 2000
/* The best of thousands of trials lowers the squares by up to this many variances by chance. */
#define CHANCE 25
/* In variances: what rules a rival out, and the most that one group adds to that. */
#define DECISIVE 14
#define GROUP_VOICE 6
#define CHI_SQUARED_95 3.84
/* A lag past the bound must fit this much better, since the bound is there to settle ties. */
#define LEAST_GAIN_BEYOND 0.1
/* A valley that a scan finds this many times as high as the best will not come down to it. */
#define FAR_BEHIND 30
/* Two trials tell different stories if a power differs by this share of the mean. */
#define OTHER_STORY 0.2

/* The best places of a scan, and then the best of those that tell other stories. */
struct valleys {
    struct trial items[VALLEYS];
    size_t count;
};

static struct aperture aperture_of(const struct premise *premise, double pivot)
{
    return (struct aperture){premise->lag, premise->window, premise->blur, 0, pivot, premise->tau};
}

static bool is_pressed(const struct bench *bench)
{
    return bench->allowance < TRIALS_WANTED / 4.0;
}

static bool tell_alike(const struct bench *bench, const struct trial *a, const struct trial *b)
{
    for (size_t i = 0; i < SIGNATURE; i++) {
        if (fabs(a->powers[i] - b->powers[i]) > OTHER_STORY * bench->solution.mean_watts)
            return false;
    }
    return true;
}

static void add_valley(const struct bench *bench, struct valleys *valleys,
                       const struct trial *trial)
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
            told |= tell_alike(bench, next, &valleys->items[j]);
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
        add_valley(bench, valleys, &slope->before);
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
        add_valley(bench, valleys, &slope.before);
}

static void descend(struct bench *bench, struct trial *trial, double step)
{
    for (enum direction direction = ALONG_LAG; direction <= ALONG_END; direction++)
        trial_descend(bench, trial, direction, step);
}

/* Windows are tried a factor of two apart, each with edges as blurred as that leaves them. */
static struct trial best_window(struct bench *bench, struct aperture aperture)
{
    const struct premise *premise = bench->premise;
    struct valleys valleys = {0};
    double least = greater(premise->least_window, bench->selection.rows->step / 16);
    for (aperture.window = premise->most_window; aperture.window >= least; aperture.window /= 2) {
        aperture.blur = premise->tau > 0 ? 0 : greater(premise->blur, aperture.window / 2);
        scan_lags(
            bench, &valleys, aperture,
            greater(aperture.window / 3, lag_step(bench, aperture.window, bench->allowance / 16)));
    }
    struct trial best = {.cost = INFINITY};
    for (size_t i = 0; i < valleys.count && i < BEST_VALLEYS; i++) {
        struct trial *trial = &valleys.items[i];
        descend(bench, trial, trial->aperture.window / 6);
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

/* Returns the best of them. */
static struct trial find_valleys(struct bench *bench, struct valleys *valleys,
                                 struct aperture aperture)
{
    double step = lag_step(bench, aperture.window, bench->allowance / 2);
    valleys->count = 0;
    scan_lags(bench, valleys, aperture, step);
    struct trial best = valleys->items[0];
    for (size_t i = 0; i < valleys->count; i++) {
        /* So far behind, it would not catch up. */
        if (valleys->items[i].cost > 2 * best.cost && is_pressed(bench))
            continue;
        descend(bench, &valleys->items[i], step / 2);
        if (valleys->items[i].cost < best.cost)
            best = valleys->items[i];
    }
    return best;
}

/*
 * Under a load that repeats, a window that is longer by a cycle, or the rest of a cycle, draws the
 * same curve at another size. Returns the best of those and of the trial.
 */
static struct trial find_other_windows(struct bench *bench, struct valleys *valleys,
                                       struct trial best)
{
    const struct premise *premise = bench->premise;
    double steps = clamp(bench->allowance / 16, 8, 128);
    double step = greater(bench->fine / 2, best.aperture.window / 16);
    for (int sides = 0; sides <= 2; sides++) {
        struct slope slope = {.before.cost = -INFINITY};
        for (int i = 0; i <= steps && premise->least_window + i * step < premise->most_window;
             i++) {
            double more = premise->least_window + i * step - best.aperture.window;
            struct aperture other = best.aperture;
            other.window += more;
            other = aperture_moved(bench, other, ALONG_LAG, -more * sides / 2);
            follow_slope(bench, &slope, valleys, bench_trial(bench, other));
        }
    }
    for (size_t i = 0; i < valleys->count; i++) {
        for (int round = 0; round < 2 && valleys->items[i].cost < FAR_BEHIND * best.cost; round++)
            descend(bench, &valleys->items[i], step / 2);
        if (valleys->items[i].cost < best.cost * (1 - 2 / (double)bench->sums.rows)) {
            struct trial better = valleys->items[i];
            valleys->items[i] = best;
            best = better;
        }
    }
    return best;
}

static bool is_followed(struct bench *bench, const struct trial *trial)
{
    bench_trial(bench, trial->aperture);
    const struct solution *solution = &bench->solution;
    double terms = (double)solution->rank - 1;
    return solution->plain_squares - solution->squares >
           (CHANCE + terms + 4 * sqrt(2 * terms)) * solution->variance;
}

static struct trial find_best(struct bench *bench, struct valleys *valleys, struct aperture start)
{
    const struct premise *premise = bench->premise;
    struct trial best = find_valleys(bench, valleys, start);
    bool may_skip = premise->window_likely && is_pressed(bench) && is_followed(bench, &best);
    if (premise->least_window < premise->most_window && !may_skip) {
        struct trial other = best_window(bench, start);
        if (other.cost < INFINITY && (other.cost < best.cost || !premise->window_likely))
            trial_polish(bench, &other);
        best = other.cost < best.cost ? other : best;
    }
    if (!premise->lag_known && !is_followed(bench, &best))
        return best;
    trial_polish(bench, &best);
    const struct aperture *found = &best.aperture;
    if (found->window == start.window && found->drift == 0)
        return best;
    struct trial again = find_valleys(bench, valleys, *found);
    if (again.cost < best.cost * (1 - 2 / (double)bench->sums.rows)) {
        trial_polish(bench, &again);
        add_valley(bench, valleys, &best);
        best = again;
    }
    return best;
}

static struct trial follow_like(struct bench *bench, struct valleys *valleys,
                                const struct finding *like, struct aperture start)
{
    valleys->count = 0;
    for (size_t i = 0; i < like->rival_count; i++) {
        if (like->rivals[i].far)
            valleys->items[valleys->count++].aperture = like->rivals[i].aperture;
    }
    struct aperture aperture = like->aperture;
    aperture.drift = 0;
    aperture.pivot = start.pivot;
    if (like->usual_window)
        aperture.window = start.window;
    struct trial best = bench_trial(bench, aperture_moved(bench, aperture, ALONG_LAG, 0));
    descend(bench, &best, bench->fine);
    return best;
}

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

static bool open_bench(struct bench *bench, size_t groups)
{
    const struct design *design = bench->design;
    const struct selection *selection = &bench->selection;
    bool with_calls = !design->sampled_ns && design->count <= COLUMNS_WITH_CALLS &&
                      selection->end - selection->first >= 4 * design_terms(design);
    sums_free(&bench->sums);
    solution_free(&bench->solution);
    bench->solution = (struct solution){0};
    return sums_open(&bench->sums, design, with_calls, groups) &&
           solution_open(&bench->solution, &bench->sums);
}

static bool find_rivals(struct finding *finding, struct bench *bench, const struct trial *best,
                        const struct valleys *lags, const struct valleys *windows)
{
    double *values = calloc(finding->terms, sizeof *values);
    bool ok = values && open_bench(bench, GROUPS);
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
            (i < lags->count || fabs(other->window - best->aperture.window) < bench->fine / 2))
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

/* Within the bound, a wrong window or the opposite phase may fit well enough to mislead. */
static bool lies_beyond(struct bench *bench, const struct trial *best)
{
    const struct premise *premise = bench->premise;
    struct aperture found = best->aperture;
    struct premise wide = *premise;
    bool at_bound = fabs(found.lag - premise->lag) > premise->max_lag - bench->fine;
    bool odd_window = found.window > 1.1 * premise->window;
    wide.lag = 0;
    wide.max_lag = greater(premise->usual_max_lag * (at_bound ? 2 : 1),
                           odd_window ? fabs(found.lag) + found.window : 0);
    if (wide.max_lag <= premise->max_lag && !at_bound)
        return false;
    wide.max_lag = greater(wide.max_lag, fabs(premise->lag) + 1.5 * premise->max_lag);
    bench->premise = &wide;
    struct valleys valleys;
    struct trial other = find_valleys(bench, &valleys, found);
    if (found.window != premise->window) {
        struct trial usual = find_valleys(bench, &valleys, aperture_of(premise, found.pivot));
        other = usual.cost < other.cost ? usual : other;
    }
    bench->premise = premise;
    double gain = greater(CHANCE / (double)bench->sums.rows, LEAST_GAIN_BEYOND);
    return fabs(other.aperture.lag - premise->lag) > premise->max_lag &&
           other.cost < best->cost / (1 + gain);
}

/* A quarter of the mean call of the shortest region that takes any time to speak of. */
static double fine_step(const struct design *design, double step)
{
    double shortest = step;
    for (size_t i = 0; i < design->count; i++) {
        const struct region *region = design->columns[i].region;
        if (region && (i == 0 || 50 * region->covered_ns > design->columns->region->covered_ns))
            shortest =
                lesser(shortest, 1e-9 * (double)region->covered_ns / (double)region->stretches);
    }
    return greater(shortest / 4, step / 400);
}

/* Trades rows for trials, within the work. */
static void size_bench(struct bench *bench, struct aperture start, double work)
{
    struct selection *selection = &bench->selection;
    double rows = (double)(selection->end - selection->first);
    double least = greater(LEAST_ROWS, 4 * (double)bench->design->count);
    selection->share = selection->rows->share * lesser(least / rows, 1);
    bench_trial(bench, start);
    double terms = (double)bench->sums.terms;
    double each = bench->sums.work + terms * terms * terms / 4;
    double more = clamp(work / TRIALS_WANTED / each, 1, greater(MOST_ROWS / least, 1));
    more = lesser(more, selection->rows->share / selection->share);
    selection->share *= more;
    bench->allowance = lesser(work / (more * each), TRIALS_WANTED);
}

static bool search(struct finding *finding, struct bench *bench, const struct finding *like,
                   double work)
{
    const struct premise *premise = bench->premise;
    struct valleys valleys;
    size_bench(bench, finding->aperture, work);
    bool led = like && like->follows && !like->beyond && is_pressed(bench);
    struct trial best = led ? follow_like(bench, &valleys, like, finding->aperture)
                            : find_best(bench, &valleys, finding->aperture);
    bool followed = is_followed(bench, &best);
    finding->follows = followed || premise->lag_known;
    finding->terms = bench->sums.terms;
    if (!finding->follows) {
        /* The longest window hides the most. */
        finding->aperture.window = premise->window_likely ? premise->window : premise->most_window;
        return true;
    }
    struct valleys windows = {0};
    if (followed && trial_is_free(bench, &best, ALONG_START) && !is_pressed(bench))
        best = find_other_windows(bench, &windows, best);
    finding->aperture = best.aperture;
    finding->usual_window = best.aperture.window == premise->window;
    finding->beyond = followed && !led && lies_beyond(bench, &best);
    return find_rivals(finding, bench, &best, &valleys, &windows);
}

bool search_aperture(struct finding *finding, const struct design *design,
                     struct selection selection, const struct premise *premise,
                     const struct finding *like, double work)
{
    const struct observations *rows = selection.rows;
    double pivot = (rows->items[selection.first].time + rows->items[selection.end - 1].time) / 2;
    *finding = (struct finding){aperture_of(premise, pivot)};
    struct bench bench = {
        design,
        premise,
        selection,
        .weights = calloc(design_terms(design), sizeof *bench.weights),
        .fine = fine_step(design, rows->step),
        .most_drift = premise->may_drift ? 0.6 * rows->poll : 0,
    };
    bool ok = bench.weights && open_bench(&bench, 1) && search(finding, &bench, like, work);
    sums_free(&bench.sums);
    solution_free(&bench.solution);
    free(bench.weights);
    return ok;
}

void finding_free(struct finding *finding)
{
    for (size_t i = 0; i < finding->rival_count; i++)
        free(finding->rivals[i].shifts);
}
