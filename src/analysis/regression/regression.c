#include "analysis/regression/regression.h"

#include <math.h>

#include "base/number.h"

#define WANTED_ROWS 400
#define ROWS_FOR_TERM 3
#define MOST_UNSEEN 0.1
#define LEAST_GROUPS 2.5
/* Readings that never change may still hide this share of the power in their rounding. */
#define HIDDEN_SHARE 0.003
#define JITTER_SHARE 0.004
/* The rows' mean power is that of all the time, within this factor. */
#define MOST_SHARE 1.03
/* How far the model of the noise in samples is trusted. */
#define CORRECTION_DOUBT 0.25

/* The first row after the time. */
static size_t row_after(const struct observations *rows, double time)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rows->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How far from its update a row may see, at some lag. */
static double reach(const struct regression *regression)
{
    const struct premise *premise = &regression->premise;
    return fabs(premise->lag) + premise->max_lag + 2 * regression->rows->step;
}

/*
 * Rows are used only if they see the time from the first move to the last. A device that wakes, and
 * what else the host does before and after, would otherwise outweigh all the rest.
 */
static size_t first_row(const struct regression *regression)
{
    const struct premise *premise = &regression->premise;
    double lag = lesser(premise->max_lag, premise->usual_max_lag) + premise->lag;
    return row_after(regression->rows, regression->design->first_time + lag + premise->window);
}

double regression_wanted_time(const struct regression *regression)
{
    const struct observations *rows = regression->rows;
    size_t row = first_row(regression) + WANTED_ROWS + ROWS_FOR_TERM * regression->design->count;
    return row < rows->count ? rows->items[row].time + reach(regression) : INFINITY;
}

static size_t end_of_rows(const struct regression *regression, double settled_time)
{
    const struct premise *premise = &regression->premise;
    if (isinf(settled_time))
        return row_after(regression->rows, regression->design->last_time);
    double ahead = regression->started ? aperture_ahead(&regression->finding.aperture)
                                       : reach(regression) + premise->most_window / 2;
    return row_after(regression->rows, settled_time - ahead);
}

static bool start(struct regression *regression, double settled_time)
{
    const struct design *design = regression->design;
    const struct observations *rows = regression->rows;
    struct selection *selection = &regression->selection;
    *selection =
        (struct selection){rows, first_row(regression), end_of_rows(regression, settled_time),
                           rows->share, reach(regression)};
    if (selection->end < selection->first + REGRESSION_ROWS_MIN + 2 * (design->count - LULL_KINDS))
        return true;
    /* A drift that was found in one part says nothing of the rest. */
    regression->premise.may_drift &= isinf(settled_time);
    size_t all = (isinf(settled_time) ? selection->end : rows->count) - selection->first;
    bool with_calls = !design->sampled_ns && all >= ROWS_FOR_TERM * design_terms(design);
    struct sums *sums = &regression->sums;
    if (!search_aperture(&regression->finding, design, *selection, &regression->premise,
                         regression->like, regression->work) ||
        !sums_open(sums, design, with_calls, GROUPS) ||
        !solution_open(&regression->solution, sums) || !solution_open(&regression->other, sums))
        return false;
    selection->wander = regression->finding.wander;
    struct selection sample = *selection;
    sample.share *= lesser(WANTED_ROWS / (double)(sample.end - sample.first), 1);
    sums_add(sums, &sample, &regression->finding.aperture);
    double affordable =
        greater(regression->work / sums->work * (double)sums->rows, 10 * (double)sums->terms);
    selection->share *= lesser(affordable / (double)all, 1);
    selection->end = selection->first;
    sums_clear(sums);
    regression->started = true;
    return true;
}

bool regression_advance(struct regression *regression, double settled_time)
{
    struct selection *selection = &regression->selection;
    if (!selection->rows && !start(regression, settled_time))
        return false;
    size_t end = end_of_rows(regression, settled_time);
    if (!regression->started || end <= selection->end)
        return true;
    selection->first = selection->end;
    selection->end = end;
    sums_add(&regression->sums, selection, &regression->finding.aperture);
    return true;
}

double regression_needed_time(const struct regression *regression)
{
    if (!regression->started || regression->selection.end == regression->rows->count)
        return INFINITY;
    const struct observation *row = &regression->rows->items[regression->selection.end];
    return row->time - row->length -
           greater(aperture_behind(&regression->finding.aperture), reach(regression));
}

/* One region that is surely below no energy, or above all of it, shows the model to be wrong. */
static bool is_impossible(struct regression *regression)
{
    const struct design *design = regression->design;
    double all_joules =
        MOST_SHARE * regression->solution.mean_watts * (design->last_time - design->first_time);
    double weights[TERMS_MAX];
    for (size_t i = 0; i < design->count && design->columns[i].region; i++) {
        design_during(design, i, weights);
        double joules = solution_value(&regression->solution, weights);
        if (joules >= 0 && joules <= all_joules)
            continue;
        struct result result = regression_result(regression, weights);
        if (2 * result.high < joules || result.low > all_joules)
            return true;
    }
    return false;
}

void regression_finish(struct regression *regression)
{
    if (!regression->started)
        return;
    double correction =
        regression->finding.follows ? solution_most_correction(&regression->solution) : 0;
    solution_find(&regression->solution, CALL_PROVEN, correction);
    solution_find(&regression->other, CALL_POSSIBLE, 0);
    solution_score(&regression->solution);
    solution_score(&regression->other);
    const struct design *design = regression->design;
    regression->unseen =
        observations_unseen(regression->rows, design->first_time, design->last_time) /
        (design->last_time - design->first_time);
    regression->impossible = is_impossible(regression);
}

void regression_free(struct regression *regression)
{
    finding_free(&regression->finding);
    sums_free(&regression->sums);
    solution_free(&regression->solution);
    solution_free(&regression->other);
}

static double shift_by(const struct finding *finding, const struct rival *rival,
                       const double *weights)
{
    double shift = 0;
    for (size_t term = 0; term < finding->terms; term++)
        shift += weights[term] * rival->shifts[term];
    return shift;
}

static void reach_to(struct result *result, double joules, double margin)
{
    result->low = lesser(result->low, joules - margin);
    result->high = greater(result->high, joules + margin);
}

/* Widens the result by what the aperture, and the choice of terms, leave open. */
static void allow_for_model(struct regression *regression, const double *weights, double margin,
                            struct result *result)
{
    const struct finding *finding = &regression->finding;
    double other_joules = solution_value(&regression->other, weights);
    double squares = margin * margin;
    for (const struct rival *rival = finding->rivals;
         rival < finding->rivals + finding->rival_count; rival++) {
        double shift = shift_by(finding, rival, weights);
        if (!rival->far) {
            squares += shift * shift;
            continue;
        }
        reach_to(result, result->joules + shift, rival->spread * margin);
        result->other_lag_joules = greater(result->other_lag_joules, fabs(shift));
    }
    margin = sqrt(squares);
    if (regression->solution.correction > 0)
        margin += CORRECTION_DOUBT * fabs(result->joules - other_joules);
    else if (fabs(other_joules - result->joules) > margin / 4)
        reach_to(result, other_joules, solution_precision(&regression->other, weights).margin);
    reach_to(result, result->joules, margin);
    if (result->other_lag_joules > 2 * margin)
        result->obstacle = OBSTACLE_TWO_LAGS;
    else
        result->other_lag_joules = 0;
}

struct result regression_result(struct regression *regression, const double *weights)
{
    if (!regression->started || regression->design->crowded)
        return (struct result){NAN, .obstacle = OBSTACLE_FEW_READINGS};
    if (regression->unseen > MOST_UNSEEN)
        return (struct result){NAN, .obstacle = OBSTACLE_GAP};
    if (regression->finding.beyond)
        return (struct result){NAN, .obstacle = OBSTACLE_BEYOND};
    struct solution *solution = &regression->solution;
    struct precision precision = solution_precision(solution, weights);
    double joules = solution_value(solution, weights);
    /* Where polls date a counter's steps, their jitter alone can seem to tell regions apart. */
    bool undated = regression->rows->counter && !regression->rows->lines;
    double illusion = undated ? precision.reach * JITTER_SHARE * solution->mean_watts : 0;
    if (precision.groups < LEAST_GROUPS || precision.untold > fabs(joules) / 2 ||
        illusion > weights[0] * solution->mean_watts)
        return (struct result){NAN, .obstacle = OBSTACLE_SAME_MIX};
    /* Chance in the samples, or a slight error in the period, would pass for a mix that varies. */
    if (!regression->finding.follows &&
        (regression->design->sampled_ns ||
         !aperture_is_even(&regression->finding.aperture, regression->premise.period)))
        return (struct result){NAN, .obstacle = OBSTACLE_NOT_FOLLOWED};
    struct result result = {joules, joules, joules, .obstacle = OBSTACLE_NOISE};
    if (regression->finding.follows) {
        allow_for_model(regression, weights, precision.margin + precision.untold, &result);
    } else {
        /* At any lag, a difference between regions would show in the readings' variance. */
        double noise = greater(sqrt(solution->variance), HIDDEN_SHARE * solution->mean_watts);
        reach_to(&result, joules,
                 greater(precision.reach * noise, precision.margin) + precision.untold);
        result.obstacle = OBSTACLE_NOT_FOLLOWED;
    }
    result.low -= regression->unseen * fabs(joules);
    result.high += regression->unseen * fabs(joules);
    return regression->impossible ? (struct result){NAN, .obstacle = OBSTACLE_IMPOSSIBLE} : result;
}
