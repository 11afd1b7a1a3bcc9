/* Rates all mechanisms of a survey side by side, and ranks them. */
#include <stdlib.h>

#include "assess/assessor.h"
#include "assess/rate.h"
#include "base/clock.h"
#include "base/number.h"

#define OFFSET_MIN 0.01

/* The rated come first, by the shortest region and then by the period. */
static int compare_ratings(const void *left, const void *right)
{
    static const enum trait keys[] = {TRAIT_SHORTEST_REGION, TRAIT_PERIOD};
    const struct rating *a = left;
    const struct rating *b = right;
    int order = (*a->unrated != 0) - (*b->unrated != 0);
    order = order ? order : b->ranked - a->ranked;
    for (size_t i = 0; i < 2 && !order && !*a->unrated; i++) {
        double x = fmin(a->traits[keys[i]].value, INFINITY);
        double y = fmin(b->traits[keys[i]].value, INFINITY);
        order = (x > y) - (x < y);
    }
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static void add_notes(struct assessment *assessment)
{
    const struct survey *survey = assessment->survey;
    notes_merge(&assessment->notes, &survey->notes);
    bool fitted = false;
    bool calibrated = false;
    for (size_t i = 0; i < assessment->rated_count; i++) {
        fitted |= assessment->ratings[i].fit.follows;
        calibrated |= assessment->ratings[i].traced;
    }
    if (calibrated)
        notes_add(&assessment->notes,
                  "unless a channel's verdict says otherwise, its window and lag are against the "
                  "readings of %s, whose own lag and clock are in them; rise and fall times "
                  "include the device's own ramp",
                  survey->reference->name);
    else if (fitted && survey->origin != SURVEY_SIMULATED)
        notes_add(&assessment->notes, "without a fast reference meter, the device's own ramp "
                                      "cannot be told from the sensor's");
}

/* The edges show whether a reference log's clock is off, by more than the device could be late. */
static double clock_offset(const struct rating *referee, const struct survey *survey)
{
    const struct estimate *lag = &referee->traits[TRAIT_LAG];
    double least = OFFSET_MIN + shape_reach(&referee->fit.shape);
    return survey->reference_is_log && (lag->low > least || lag->high < -least) ? lag->value : 0;
}

/* The reference goes first, since the others are held against it. */
static bool rate_all(struct assessment *assessment, struct yardstick *yardstick,
                     struct error *error)
{
    const struct survey *survey = assessment->survey;
    for (size_t i = 0; i < assessment->count; i++) {
        struct rating *rating = &assessment->ratings[i];
        *rating = (struct rating){survey->mechanisms[i], i};
        rating->ranked = rating->mechanism != survey->reference || !survey->reference_is_log;
        if (rating->mechanism != survey->reference)
            continue;
        yardstick->referee = rating;
        if (!rate(rating, yardstick) ||
            !wave_of_polls(&yardstick->reference, &rating->mechanism->polls))
            return fail_memory(error);
        if (*rating->unrated)
            return fail(error, "%s cannot be the reference: %s", rating->mechanism->name,
                        rating->unrated);
        /* A value that is held between updates is half a period old on average. */
        double age = rating->mechanism->polls.counter ? 0 : rating->traits[TRAIT_PERIOD].value / 2;
        double offset = clock_offset(rating, survey);
        for (size_t j = 0; j < yardstick->reference.count; j++)
            yardstick->reference.knots[j].time -= fmax(age, 0) + offset;
        yardstick->offset_ns = nearest(offset * SECOND_NS);
        if (offset != 0)
            notes_add(&assessment->notes,
                      "%s shows the load %s too %s; that is taken for its clock's offset, and is "
                      "in no other channel's lag",
                      rating->mechanism->name, quantity_text(fabs(offset), IN_SECONDS).text,
                      offset > 0 ? "late" : "early");
    }
    for (size_t i = 0; i < assessment->count; i++) {
        struct rating *rating = &assessment->ratings[i];
        if (rating != yardstick->referee && !rate(rating, yardstick))
            return fail_memory(error);
        assessment->rated_count += !*rating->unrated;
    }
    return true;
}

bool judge(struct assessment *assessment, const struct survey *survey, int64_t max_lag_ns,
           struct error *error)
{
    *assessment = (struct assessment){survey};
    assessment->ratings = calloc(survey->mechanism_count + 1, sizeof *assessment->ratings);
    if (!assessment->ratings)
        return fail_memory(error);
    assessment->count = survey->mechanism_count;
    struct yardstick yardstick = {survey, max_lag_ns};
    bool ok = !survey->burst_count ||
              wave_of_bursts(&yardstick.edges, survey->bursts, survey->burst_count) ||
              fail_memory(error);
    ok = ok && rate_all(assessment, &yardstick, error);
    wave_free(&yardstick.edges);
    wave_free(&yardstick.reference);
    if (!ok)
        return false;
    qsort(assessment->ratings, assessment->count, sizeof *assessment->ratings, compare_ratings);
    add_notes(assessment);
    return true;
}
