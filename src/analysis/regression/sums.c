#include "analysis/regression/sums.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

#define FILTER_REACH 10
#define LEAST_WINDOW 1e-6
/* A counter's long step counts for more than a sliver, up to this many usual ones. */
#define HEAVIEST 2
/* Sums that should cancel leave no more than this of their size behind. */
#define ROUNDING 1e-14
#define ADJOINING 1e-6
#define LEAST_TURNS 16
#define COLUMNS_TO_SHARE 24
/* Many times what it costs to hand it over. */
#define WORK_TO_SHARE 50e3
#define SEEK_NS 30

/* Where one row looks, and what turns a difference between its edges into its value. */
struct view {
    double from;
    double to;
    double scale;
};

struct hand {
    struct sums *sums;
    const struct selection *selection;
    const struct aperture *aperture;
    size_t rows;
    double work;
    double clump[(TERMS_MAX + 1) * CLUMP];
    size_t present[TERMS_MAX + 1];
    struct bookmark marks[TERMS_MAX];
};

typedef double pair
    __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));

double aperture_behind(const struct aperture *aperture)
{
    return aperture->lag + aperture->window + aperture->blur / 2 + FILTER_REACH * aperture->tau;
}

double aperture_ahead(const struct aperture *aperture)
{
    return aperture->blur / 2 - aperture->lag;
}

bool aperture_is_even(const struct aperture *aperture, double step)
{
    double steps = aperture->window / step;
    return aperture->tau > step ||
           (steps > 0.9 && fabs(steps - (double)nearest(steps)) < 0.1 * steps);
}

bool sums_open(struct sums *sums, const struct design *design, bool with_calls, size_t groups)
{
    size_t terms = with_calls ? design_terms(design) : time_term(design->count);
    *sums = (struct sums){
        design,
        terms,
        groups,
        .products = calloc(groups * (cell(terms, terms) + 1), sizeof *sums->products),
        .hands = calloc(HANDS, sizeof *sums->hands),
    };
    return sums->products && sums->hands;
}

void sums_clear(struct sums *sums)
{
    memset(sums->products, 0, sums->groups * cell(sums->terms + 1, 0) * sizeof *sums->products);
    memset(sums->exposures, 0, sizeof sums->exposures);
    sums->rows = 0;
    sums->work = 0;
}

void sums_free(struct sums *sums)
{
    free(sums->products);
    free(sums->hands);
}

double sums_noise(const struct sums *sums, size_t term, size_t other)
{
    const struct design *design = sums->design;
    if (!design->sampled_ns || term == 0 || other == 0 || term > design->count ||
        other > design->count)
        return 0;
    return design->noise[(term - 1) * design->count + other - 1] /
           (design->last_time - design->first_time);
}

static struct amount edge(const struct occupancy *occupancy, struct bookmark *mark, double time,
                          const struct aperture *aperture)
{
    return aperture->tau > 0 ? occupancy_filtered(occupancy, mark, time, aperture->tau)
                             : occupancy_mean(occupancy, mark, time, aperture->blur);
}

static double difference(double from, double to)
{
    return fabs(to - from) > ROUNDING * fabs(to) ? to - from : 0;
}

static void fill_column(struct hand *hand, size_t column, const struct view *views, size_t count,
                        const struct aperture *aperture)
{
    struct sums *sums = hand->sums;
    const struct occupancy *occupancy = &sums->design->columns[column].occupancy;
    struct bookmark *marks = &hand->marks[2 * column];
    hand->work += 2 * SEEK_NS;
    if (aperture->tau == 0) {
        if (occupancy_is_empty(occupancy, marks, views->from - aperture->blur / 2,
                               views[count - 1].to + aperture->blur / 2))
            return;
        marks[1] = marks[0];
    }
    double *seconds = &hand->clump[time_term(column) * CLUMP];
    size_t term = call_term(sums->design, column);
    double *calls = term < sums->terms ? &hand->clump[term * CLUMP] : NULL;
    struct amount to = {0};
    for (size_t i = 0; i < count; i++) {
        bool adjoins = i > 0 && fabs(views[i].from - views[i - 1].to) < ADJOINING;
        struct amount from = adjoins ? to : edge(occupancy, &marks[0], views[i].from, aperture);
        to = edge(occupancy, &marks[1], views[i].to, aperture);
        seconds[i] = views[i].scale * difference(from.seconds, to.seconds);
        if (calls)
            calls[i] = views[i].scale * difference(from.calls, to.calls);
        hand->work +=
            SEEK_NS * (adjoins ? 1 : 2) * (aperture->blur > 0 || aperture->tau > 0 ? 2 : 1);
    }
}

/* The first term is the rows' weights, and so goes last. */
static void take_out_mean(struct hand *hand, double share)
{
    const double *weights = hand->clump;
    double squares = 0;
    for (size_t i = 0; i < CLUMP; i++)
        squares += weights[i] * weights[i];
    for (size_t term = hand->sums->terms + 1; term-- > 0;) {
        double *values = &hand->clump[term * CLUMP];
        double mean = 0;
        for (size_t i = 0; i < CLUMP; i++)
            mean += weights[i] * values[i] / squares;
        for (size_t i = 0; i < CLUMP; i++)
            values[i] -= share * mean * weights[i];
    }
}

static void multiply(struct hand *hand, double *restrict products)
{
    struct sums *sums = hand->sums;
    size_t count = 0;
    for (size_t term = 0; term <= sums->terms; term++) {
        const double *values = &hand->clump[term * CLUMP];
        bool any = false;
        for (size_t i = 0; i < CLUMP; i++)
            any |= values[i] != 0;
        if (!any)
            continue;
        hand->present[count++] = term;
        double *row = &products[cell(term, 0)];
        for (size_t k = 0; k < count; k++) {
            const pair *others = (const pair *)&hand->clump[hand->present[k] * CLUMP];
            pair halves = ((const pair *)values)[0] * others[0];
            for (size_t i = 1; i < CLUMP / 2; i++)
                halves += ((const pair *)values)[i] * others[i];
            row[hand->present[k]] += halves[0] + halves[1];
        }
    }
    hand->work += 2 * (double)(count * count);
}

/*
 * Windows that overlap have errors in common, and so belong in one group. A long turn for each
 * also keeps its matrix in the cache.
 */
static uint64_t rows_in_turn(const struct observations *rows, const struct aperture *aperture)
{
    uint64_t overlap = (uint64_t)((aperture->window + 2 * aperture->tau) / rows->step / 2.5);
    return CLUMP * (1 + overlap + rows->seen / CLUMP / GROUPS / LEAST_TURNS);
}

static void add_clump(struct hand *hand, const struct observation *rows, size_t count, double step,
                      const struct aperture *aperture, size_t group)
{
    struct sums *sums = hand->sums;
    struct view views[CLUMP];
    double wander = hand->selection->wander;
    double left = 1 - wander * (2 - wander) / (double)count;
    memset(hand->clump, 0, (sums->terms + 1) * CLUMP * sizeof *hand->clump);
    for (size_t i = 0; i < count; i++) {
        double to =
            rows[i].time - aperture->lag - aperture->drift * (rows[i].time - aperture->pivot);
        double width = greater(aperture->window + rows[i].length - step, LEAST_WINDOW);
        double weight = lesser(rows[i].length / step, HEAVIEST);
        views[i] = (struct view){to - width, to, weight / width};
        hand->clump[i] = weight;
        hand->clump[sums->terms * CLUMP + i] = weight * rows[i].watts;
        sums->exposures[group] +=
            left * weight * weight / (width + aperture->blur / 3 + 2 * aperture->tau);
    }
    for (size_t column = 0; column < sums->design->count; column++)
        occupancy_prefetch(&sums->design->columns[column].occupancy, &hand->marks[2 * column]);
    for (size_t column = 0; column < sums->design->count; column++)
        fill_column(hand, column, views, count, aperture);
    if (wander > 0)
        take_out_mean(hand, wander);
    multiply(hand, sums->products + group * cell(sums->terms + 1, 0));
    hand->rows += count;
}

static void add_own_groups(void *context)
{
    struct hand *hand = context;
    const struct sums *sums = hand->sums;
    const struct selection *selection = hand->selection;
    const struct observation *rows = selection->rows->items;
    uint64_t turn = sums->groups == HANDS ? CLUMP : rows_in_turn(selection->rows, hand->aperture);
    memset(hand->marks, 0, 2 * sums->design->count * sizeof *hand->marks);
    hand->rows = 0;
    hand->work = 0;
    for (size_t i = selection->first, count; i < selection->end; i += count) {
        for (count = 1; i + count < selection->end; count++) {
            if (rows[i + count].number / CLUMP != rows[i].number / CLUMP)
                break;
        }
        bool at_step = false;
        for (size_t j = 0; selection->wander > 0 && j < count; j++)
            at_step |= rows[i + j].at_step;
        size_t group = (size_t)(rows[i].number / turn % sums->groups);
        if (hand == &sums->hands[group % HANDS] && !at_step &&
            row_lot(rows[i].number) < selection->share &&
            !design_is_needless(sums->design, rows[i].time - rows[i].length - selection->reach,
                                rows[i + count - 1].time + selection->reach))
            add_clump(hand, &rows[i], count, selection->rows->step, hand->aperture, group);
    }
}

/* The sums are the same, bit for bit, with and without the partner. */
void sums_add(struct sums *sums, const struct selection *selection, const struct aperture *aperture)
{
    static_assert(HANDS == 2, "the caller's and the partner's");
    struct hand *hands = sums->hands;
    struct partner *partner = sums->design->partner;
    for (size_t i = 0; i < HANDS; i++) {
        hands[i].sums = sums;
        hands[i].selection = selection;
        hands[i].aperture = aperture;
    }
    bool shared = sums->design->count > COLUMNS_TO_SHARE || hands[1].work > WORK_TO_SHARE;
    if (shared)
        partner_offer(partner, add_own_groups, &hands[1]);
    add_own_groups(&hands[0]);
    if (shared)
        partner_finish(partner);
    else
        add_own_groups(&hands[1]);
    for (size_t i = 0; i < HANDS; i++) {
        sums->rows += hands[i].rows;
        sums->work += hands[i].work;
    }
}
