#include "analysis/regression/sums.h"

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
#define SEEK_NS 30

/* Where one row looks, and what turns a difference between its edges into its value. */
struct view {
    double from;
    double to;
    double scale;
};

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
        .products = calloc(groups * cell(terms + 1, 0), sizeof *sums->products),
        .clump = calloc((terms + 1) * CLUMP, sizeof *sums->clump),
        .present = calloc(terms + 1, sizeof *sums->present),
        .marks = calloc(2 * design->count, sizeof *sums->marks),
    };
    return sums->products && sums->clump && sums->present && sums->marks;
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
    free(sums->clump);
    free(sums->present);
    free(sums->marks);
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

static void fill_column(struct sums *sums, size_t column, const struct view *views, size_t count,
                        const struct aperture *aperture)
{
    const struct occupancy *occupancy = &sums->design->columns[column].occupancy;
    struct bookmark *marks = &sums->marks[2 * column];
    sums->work += 2 * SEEK_NS;
    if (aperture->tau == 0) {
        if (occupancy_is_empty(occupancy, marks, views->from - aperture->blur / 2,
                               views[count - 1].to + aperture->blur / 2))
            return;
        marks[1] = marks[0];
    }
    double *seconds = &sums->clump[time_term(column) * CLUMP];
    size_t term = call_term(sums->design, column);
    double *calls = term < sums->terms ? &sums->clump[term * CLUMP] : NULL;
    struct amount to = {0};
    for (size_t i = 0; i < count; i++) {
        bool adjoins = i > 0 && fabs(views[i].from - views[i - 1].to) < ADJOINING;
        struct amount from = adjoins ? to : edge(occupancy, &marks[0], views[i].from, aperture);
        to = edge(occupancy, &marks[1], views[i].to, aperture);
        seconds[i] = views[i].scale * difference(from.seconds, to.seconds);
        if (calls)
            calls[i] = views[i].scale * difference(from.calls, to.calls);
        sums->work +=
            SEEK_NS * (adjoins ? 1 : 2) * (aperture->blur > 0 || aperture->tau > 0 ? 2 : 1);
    }
}

static void multiply(struct sums *sums, double *restrict products)
{
    size_t count = 0;
    for (size_t term = 0; term <= sums->terms; term++) {
        const double *values = &sums->clump[term * CLUMP];
        bool any = false;
        for (size_t i = 0; i < CLUMP; i++)
            any |= values[i] != 0;
        if (!any)
            continue;
        sums->present[count++] = term;
        double *row = &products[cell(term, 0)];
        for (size_t k = 0; k < count; k++) {
            const double *others = &sums->clump[sums->present[k] * CLUMP];
            double halves[2] = {0};
            for (size_t i = 0; i < CLUMP; i++)
                halves[i % 2] += values[i] * others[i];
            row[sums->present[k]] += halves[0] + halves[1];
        }
    }
    sums->work += 2 * (double)(count * count);
}

static void add_clump(struct sums *sums, const struct observation *rows, size_t count, double step,
                      const struct aperture *aperture)
{
    /* Windows that overlap have errors in common, and so belong in one group. */
    uint64_t clumps = 1 + (uint64_t)((aperture->window + 2 * aperture->tau) / step / 2.5);
    size_t group = (size_t)(rows->number / CLUMP / clumps % sums->groups);
    struct view views[CLUMP];
    memset(sums->clump, 0, (sums->terms + 1) * CLUMP * sizeof *sums->clump);
    for (size_t i = 0; i < count; i++) {
        double to =
            rows[i].time - aperture->lag - aperture->drift * (rows[i].time - aperture->pivot);
        double width = greater(aperture->window + rows[i].length - step, LEAST_WINDOW);
        double weight = lesser(rows[i].length / step, HEAVIEST);
        views[i] = (struct view){to - width, to, weight / width};
        sums->clump[i] = weight;
        sums->clump[sums->terms * CLUMP + i] = weight * rows[i].watts;
        sums->exposures[group] +=
            weight * weight / (width + aperture->blur / 3 + 2 * aperture->tau);
    }
    for (size_t column = 0; column < sums->design->count; column++)
        occupancy_prefetch(&sums->design->columns[column].occupancy, &sums->marks[2 * column]);
    for (size_t column = 0; column < sums->design->count; column++)
        fill_column(sums, column, views, count, aperture);
    multiply(sums, sums->products + group * cell(sums->terms + 1, 0));
    sums->rows += count;
}

void sums_add(struct sums *sums, const struct selection *selection, const struct aperture *aperture)
{
    const struct observation *rows = selection->rows->items;
    memset(sums->marks, 0, 2 * sums->design->count * sizeof *sums->marks);
    for (size_t i = selection->first, count; i < selection->end; i += count) {
        for (count = 1; i + count < selection->end; count++) {
            if (rows[i + count].number / CLUMP != rows[i].number / CLUMP)
                break;
        }
        if (row_lot(rows[i].number) < selection->share &&
            !design_is_needless(sums->design, rows[i].time - rows[i].length - selection->reach,
                                rows[i + count - 1].time + selection->reach))
            add_clump(sums, &rows[i], count, selection->rows->step, aperture);
    }
}
