/* The figures that follow once a sensor's shape is fitted. */
#include <stdlib.h>

#include "analysis/sensor/resolution.h"
#include "analysis/sensor/steps.h"
#include "assess/rate.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

static bool draw_fit(struct rating *rating, const struct wave *wave)
{
    const struct updates *updates = &rating->updates;
    const struct fit *fit = &rating->fit;
    rating->fitted_watts = calloc(updates->count, sizeof *rating->fitted_watts);
    size_t hint = 0;
    for (size_t i = 0; rating->fitted_watts && i < updates->count; i++)
        rating->fitted_watts[i] =
            fit_watts(fit, shape_apply(&fit->shape, wave, &updates->items[i], &hint));
    return rating->fitted_watts != NULL;
}

/* An exponential filter delays, and averages noise, as a window of twice its time constant does. */
static struct estimate whole_window(const struct fit *fit)
{
    if (!estimate_is_known(fit->terms[TAU]) && isnan(fit->terms[TAU].high))
        return fit->terms[WINDOW];
    double high = fit->longest.terms[WINDOW] + 2 * fit->longest.terms[TAU];
    if (!estimate_is_known(fit->terms[TAU]) && !(fit->terms[WINDOW].value > 0))
        return estimate_at_most(high, fit->terms[TAU].why);
    return (struct estimate){fit->shape.terms[WINDOW] + 2 * fit->shape.terms[TAU],
                             fit->shortest.terms[WINDOW] + 2 * fit->shortest.terms[TAU], high};
}

static void bound_window(struct rating *rating, const char *why)
{
    for (enum trait trait = TRAIT_WINDOW; trait <= TRAIT_TAU; trait++) {
        if (!isnan(rating->traits[trait].high))
            rating->traits[trait] = estimate_at_most(rating->traits[trait].high, why);
    }
    rating->fit.filter = FILTER_UNKNOWN;
}

static void take_terms(struct rating *rating)
{
    struct estimate *traits = rating->traits;
    double slip = rating->updates.slip;
    traits[TRAIT_WINDOW] = whole_window(&rating->fit);
    traits[TRAIT_BOXCAR] = rating->fit.terms[WINDOW];
    traits[TRAIT_TAU] = rating->fit.terms[TAU];
    traits[TRAIT_LAG] = rating->fit.terms[LAG];
    traits[TRAIT_NOISE] = estimate_observed(rating->fit.noise_watts);
    traits[TRAIT_LAG].low -= slip + fabs(rating->fit.drift) / 2;
    traits[TRAIT_LAG].high += slip + fabs(rating->fit.drift);
    if (rating->fit.drift != 0)
        bound_window(rating, "the clocks drift apart, which passes for a longer window");
    if (estimate_is_known(traits[TRAIT_PERIOD]))
        return;
    /* A value's unknown age passes for a window too. */
    traits[TRAIT_WINDOW].low -= slip;
    traits[TRAIT_WINDOW].high += slip;
    if (traits[TRAIT_WINDOW].low > slip || isnan(traits[TRAIT_WINDOW].high))
        return;
    traits[TRAIT_WINDOW] = estimate_at_most(
        traits[TRAIT_WINDOW].high, "it cannot be told from the time for which a value stands");
    if (rating->fit.filter == FILTER_MOVING_AVERAGE)
        rating->fit.filter = FILTER_UNKNOWN;
}

/* A reference shows an edge no more sharply than it updates. */
static void allow_for_reference(struct rating *rating, double step)
{
    struct estimate *lag = &rating->traits[TRAIT_LAG];
    *lag = (struct estimate){lag->value, lag->low - step / 2, lag->high + step / 2, lag->why};
    for (enum trait trait = TRAIT_WINDOW; trait <= TRAIT_BOXCAR; trait++)
        rating->traits[trait].high = hypot(rating->traits[trait].high, step);
}

static void resolve(struct rating *rating)
{
    struct estimate *traits = rating->traits;
    struct sensor_facts facts = {&rating->fit, rating->updates.step,
                                 rating->mechanism->polls.counter, traits[TRAIT_LOW].value,
                                 traits[TRAIT_HIGH].value};
    const struct estimate *width = &traits[TRAIT_WINDOW];
    rating->fit.shortest.terms[LAG] = fmin(traits[TRAIT_LAG].low, rating->fit.shape.terms[LAG]);
    rating->fit.longest.terms[LAG] = fmax(traits[TRAIT_LAG].high, rating->fit.shape.terms[LAG]);
    rating->early = traits[TRAIT_LAG].high + width->high < -facts.period / 4;
    traits[TRAIT_UNOBSERVED] = resolution_unobserved(&facts);
    traits[TRAIT_ALIAS] = resolution_alias(&facts);
    traits[TRAIT_SHORTEST_PERIOD] = resolution_period(&facts);
    traits[TRAIT_SHORTEST_REGION] = resolution_region(&facts);
    if (!estimate_is_known(*width) && !(width->high <= facts.period / 10))
        traits[TRAIT_UNOBSERVED] = traits[TRAIT_ALIAS] = estimate_unknown(width->why);
    if (!estimate_is_known(traits[TRAIT_PERIOD]))
        traits[TRAIT_UNOBSERVED] = traits[TRAIT_ALIAS] = traits[TRAIT_JITTER];
    if (isnan(width->high))
        traits[TRAIT_SHORTEST_PERIOD] = traits[TRAIT_SHORTEST_REGION] = *width;
    if (!estimate_is_known(traits[TRAIT_LAG]))
        traits[TRAIT_SHORTEST_REGION] = traits[TRAIT_LAG];
    if (rating->early)
        traits[TRAIT_SHORTEST_REGION] = estimate_unknown("its own lag is not known");
}

static int compare_periods(const void *left, const void *right)
{
    double a = ((const struct response *)left)->period;
    double b = ((const struct response *)right)->period;
    return (a < b) - (a > b);
}

static bool take_stage(struct rating *rating, const struct yardstick *yardstick,
                       const struct wave *wave, const struct stage *stage)
{
    const struct updates *updates = &rating->updates;
    double from = ns_to_seconds(stage->start_ns);
    double to = ns_to_seconds(stage->end_ns);
    double period = ns_to_seconds(stage->period_ns);
    struct wave edges = {yardstick->edges.knots, yardstick->edges.count};
    if (stage->kind == STAGE_PULSES && fabs(period / updates->step - 1) < 0.1)
        rating->traits[TRAIT_MISSED_PULSES] =
            response_missed_pulses(updates, &edges, &rating->fit, rating->traits[TRAIT_LOW].value,
                                   rating->traits[TRAIT_HIGH].value, from, to);
    struct response response;
    if (stage->kind != STAGE_SQUARE ||
        !response_measure(&response, updates, wave, &rating->fit, from, to, period))
        return true;
    if (!estimate_is_known(rating->traits[TRAIT_LAG]))
        response.phase = rating->traits[TRAIT_LAG];
    struct response *slot = ARRAY_ADD(rating->responses, rating->response_count);
    if (slot)
        *slot = response;
    return slot != NULL;
}

bool rate_behaviour(struct rating *rating, const struct yardstick *yardstick,
                    const struct wave *wave)
{
    const struct survey *survey = yardstick->survey;
    const struct wave *edges = &yardstick->edges;
    const struct shape *shape = &rating->fit.shape;
    struct estimate *traits = rating->traits;
    take_terms(rating);
    if (isnan(traits[TRAIT_TAU].high))
        traits[TRAIT_BOXCAR] = traits[TRAIT_WINDOW];
    if (rating->traced)
        allow_for_reference(rating, yardstick->referee->updates.step);
    resolve(rating);
    traits[TRAIT_MISSED_PULSES] = estimate_unknown("the load had no pulses at its update rate");
    traits[TRAIT_RISE] = traits[TRAIT_FALL] =
        estimate_unknown("the load's edges are not known; add --phases");
    bool ok = draw_fit(rating, wave) &&
              (!edges->count ||
               (steps_overlay(&traits[TRAIT_RISE], true, &rating->updates, edges, shape) &&
                steps_overlay(&traits[TRAIT_FALL], false, &rating->updates, edges, shape)));
    for (size_t i = 0; ok && i < survey->stage_count; i++)
        ok = take_stage(rating, yardstick, wave, &survey->stages[i]);
    if (rating->response_count)
        qsort(rating->responses, rating->response_count, sizeof *rating->responses,
              compare_periods);
    return ok;
}
