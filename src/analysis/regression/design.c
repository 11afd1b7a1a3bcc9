#include "analysis/regression/design.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"

/* With more of the regions' time left out than this, the rest cannot be trusted. */
#define LEFT_OUT_SHARE 0.25

/* A region that lasts this many lulls is interpolated well. */
#define LONG_REGION 20
/* The lull before the first move is taken to be this long. */
#define BEFORE_SECONDS 1000

/* A parent never comes after its child. */
static int compare_lengths(const void *left, const void *right)
{
    const struct region *a = *(const struct region *const *)left;
    const struct region *b = *(const struct region *const *)right;
    if (a->covered_ns != b->covered_ns)
        return a->covered_ns < b->covered_ns ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

static void assign(struct design *design, const struct region *const *longest, size_t most)
{
    double outermost_ns = 0;
    double left_out_ns = 0;
    bool has_others = false;
    for (size_t i = 0; i < design->tree->region_count; i++) {
        const struct region *region = longest[i];
        size_t parent = region->depth > 1 ? design->column_of[region->parent->number] : NO_COLUMN;
        bool chosen = region->covered_ns > 0 && design->count < most;
        design->column_of[region->number] = chosen ? design->count : NO_COLUMN;
        outermost_ns += region->depth == 1 ? region->shared_ns : 0;
        if (chosen)
            design->columns[design->count++] = (struct column){region, parent};
        else if (region->depth == 1 || parent != NO_COLUMN)
            left_out_ns += region->shared_ns;
        has_others |= !chosen && region->depth == 1 && region->covered_ns > 0;
    }
    design->others = has_others ? design->count : NO_COLUMN;
    if (has_others)
        design->columns[design->count++] = (struct column){NULL, NO_COLUMN};
    for (enum lull lull = 0; lull < LULL_KINDS; lull++)
        design->columns[design->count++] = (struct column){NULL, NO_COLUMN};
    design->crowded = left_out_ns > LEFT_OUT_SHARE * outermost_ns;
}

bool design_choose(struct design *design, size_t most_columns)
{
    size_t count = design->tree->region_count;
    size_t most = most_columns < COLUMNS_MAX ? most_columns : COLUMNS_MAX;
    size_t size = (most < count ? most : count) + 1 + LULL_KINDS;
    const struct region **longest = calloc(count, sizeof(struct region *));
    design->column_of = calloc(count, sizeof *design->column_of);
    design->columns = calloc(size, sizeof *design->columns);
    design->open = calloc(size, sizeof *design->open);
    design->overlaps_ns = calloc(size * size, sizeof *design->overlaps_ns);
    design->noise = calloc(size * size, sizeof *design->noise);
    design->first_time = NAN;
    design->left.time_ns = -1;
    bool ok = longest && design->column_of && design->columns && design->open &&
              design->overlaps_ns && design->noise;
    if (ok) {
        memcpy(longest, design->tree->regions, count * sizeof(struct region *));
        qsort(longest, count, sizeof(struct region *), compare_lengths);
        assign(design, longest, most);
    }
    free(longest);
    return ok;
}

void design_free(struct design *design)
{
    for (size_t i = 0; i < design->count; i++)
        free(design->columns[i].occupancy.knots);
    free(design->needless.knots);
    free(design->columns);
    free(design->column_of);
    free(design->open);
    free(design->overlaps_ns);
    free(design->noise);
}

static size_t column_for(const struct design *design, const struct region *region)
{
    size_t column = design->column_of[region->number];
    return column == NO_COLUMN && region->depth == 1 ? design->others : column;
}

/*
 * An integral over time is the sum of each change of its integrand, times minus the time of that
 * change, once the integrand is back at 0. The sums wrap on the way, and end right.
 */
static void overlap(struct design *design, size_t column, int64_t change, int64_t time_ns)
{
    uint64_t step_ns = -(uint64_t)change * (uint64_t)time_ns;
    uint64_t *sums_ns = design->overlaps_ns;
    int64_t threads = design->columns[column].threads += change;
    bool turns = threads == (change > 0);
    size_t kept = 0;
    for (size_t i = 0; i < design->open_count; i++) {
        size_t other = design->open[i];
        if (other == column)
            continue;
        design->open[kept++] = other;
        sums_ns[other * design->count + column] += step_ns;
        if (turns)
            sums_ns[column * design->count + other] += step_ns * design->columns[other].threads;
    }
    sums_ns[column * design->count + column] += step_ns;
    design->open[kept] = column;
    design->open_count = kept + (threads > 0);
}

static void add_knot(struct design *design, struct occupancy *occupancy, double time, double change)
{
    design->knots++;
    design->out_of_memory |= !occupancy_move(occupancy, time, change);
}

static size_t lull_column(const struct design *design, enum lull lull)
{
    return design->count - LULL_KINDS + lull;
}

static void move_lull(struct design *design, enum lull lull, double time, double change,
                      bool needed)
{
    add_knot(design, &design->columns[lull_column(design, lull)].occupancy, time, change);
    if (!needed)
        add_knot(design, &design->needless, time, change);
}

/* From the latest move to this time. */
static void add_lull(struct design *design, int64_t time_ns)
{
    enum lull lull = time_ns - design->last_ns > design->longest_call_ns ? LULL_LONG : LULL_SHORT;
    double threads = 0;
    bool needed = false;
    for (size_t i = 0; i < design->open_count; i++) {
        const struct column *column = &design->columns[design->open[i]];
        const struct region *region = column->region;
        threads += column->parent == NO_COLUMN ? (double)column->threads : 0;
        needed |= !region || !region_runs_alone(region) ||
                  region->covered_ns / LONG_REGION < design->lull_ns * (int64_t)region->stretches;
    }
    for (size_t i = 0; i < design->open_count; i++) {
        struct column *column = &design->columns[design->open[i]];
        column->lull_seconds[lull] +=
            ns_to_seconds(time_ns - design->last_ns) * (double)column->threads / threads;
    }
    overlap(design, lull_column(design, lull), 1, design->last_ns);
    overlap(design, lull_column(design, lull), -1, time_ns);
    move_lull(design, lull, design->last_time, 1, needed);
    move_lull(design, lull, ns_to_seconds(time_ns - design->origin_ns), -1, needed);
}

static bool move(struct design *design, size_t column, int64_t change, int64_t time_ns)
{
    double time = ns_to_seconds(time_ns - design->origin_ns);
    if (isnan(design->first_time)) {
        design->first_time = time;
        move_lull(design, LULL_LONG, time - BEFORE_SECONDS, 1, false);
        move_lull(design, LULL_LONG, time, -1, false);
    } else if (time_ns - design->last_ns > design->lull_ns) {
        add_lull(design, time_ns);
    }
    design->last_time = time;
    design->last_ns = time_ns;
    overlap(design, column, change, time_ns);
    add_knot(design, &design->columns[column].occupancy, time, (double)change);
    return !design->out_of_memory;
}

void design_finish(struct design *design)
{
    move_lull(design, LULL_LONG, design->last_time, 1, false);
}

void design_settle(struct design *design, double time)
{
    for (size_t i = 0; i < design->count; i++)
        occupancy_settle(&design->columns[i].occupancy, time);
    occupancy_settle(&design->needless, time);
}

void design_forget(struct design *design, double time)
{
    for (size_t i = 0; i < design->count; i++)
        occupancy_forget(&design->columns[i].occupancy, time);
    occupancy_forget(&design->needless, time);
}

bool design_is_needless(const struct design *design, double from, double to)
{
    struct bookmark mark = {0};
    double before = occupancy_mean(&design->needless, &mark, from, 0).seconds;
    return occupancy_mean(&design->needless, &mark, to, 0).seconds - before > to - from - 1e-9;
}

/* An edge lies anywhere between two samples. What one side gains by that, the other loses. */
void design_enter(struct design *design, const struct region *region, int64_t time_ns)
{
    size_t column = column_for(design, region);
    if (column == NO_COLUMN || !move(design, column, 1, time_ns) || !design->sampled_ns)
        return;
    double period = ns_to_seconds(design->sampled_ns);
    bool adjoins = design->left.time_ns == time_ns;
    double variance = adjoins ? design->left.variance : period * period / 12;
    design->noise[column * design->count + column] += variance;
    if (adjoins) {
        design->noise[column * design->count + design->left.column] -= variance;
        design->noise[design->left.column * design->count + column] -= variance;
    }
    design->left.time_ns = -1;
}

/*
 * If nearly all its samples stand alone, a function is shorter than their period. Each is then a
 * matter of chance, and so is in doubt by all of its length.
 */
static void leave_sample(struct design *design, size_t column, int64_t length_ns, int64_t time_ns)
{
    double period = ns_to_seconds(design->sampled_ns);
    bool lone = 2 * length_ns < 3 * design->sampled_ns;
    struct column *own = &design->columns[column];
    own->lone_runs += lone;
    double chance = own->lone_runs / ++own->runs;
    for (int i = 0; i < 3; i++)
        chance *= chance;
    design->left.column = column;
    design->left.time_ns = time_ns;
    design->left.variance = period * period * (lone ? 1 + 10 * chance : 1) / 12;
    design->noise[column * design->count + column] += design->left.variance;
}

void design_leave(struct design *design, const struct region *region, int64_t entered_ns,
                  int64_t time_ns)
{
    size_t number = column_for(design, region);
    if (number == NO_COLUMN || !move(design, number, -1, time_ns) || entered_ns == INHERITED)
        return;
    struct column *column = &design->columns[number];
    int64_t length_ns = time_ns - entered_ns;
    double start = ns_to_seconds(entered_ns - design->origin_ns);
    column->calls += length_ns <= design->longest_call_ns && start < design->last_time;
    column->call_seconds += ns_to_seconds(length_ns);
    if (design->sampled_ns)
        leave_sample(design, number, length_ns, time_ns);
    else if (length_ns <= design->longest_call_ns && start < design->last_time)
        occupancy_call(&column->occupancy, start);
}

static double overlap_seconds(const struct design *design, size_t during, size_t column)
{
    return ns_to_seconds((int64_t)design->overlaps_ns[during * design->count + column]);
}

/* Its calls are taken to be spread evenly over its time. */
static void weigh(const struct design *design, size_t number, double seconds, double *weights)
{
    const struct column *column = &design->columns[number];
    weights[time_term(number)] = seconds;
    weights[call_term(design, number)] =
        column->call_seconds > 0 ? seconds * column->calls / column->call_seconds : 0;
}

void design_alone(const struct design *design, size_t column, double *weights)
{
    memset(weights, 0, design_terms(design) * sizeof *weights);
    weights[0] = 1;
    const struct column *own = &design->columns[column];
    for (enum lull lull = 0; lull < LULL_KINDS && own->call_seconds > 0; lull++)
        weights[time_term(lull_column(design, lull))] =
            lesser(own->lull_seconds[lull] / own->call_seconds, 1);
    for (; column != NO_COLUMN; column = design->columns[column].parent)
        weigh(design, column, 1, weights);
}

void design_during(const struct design *design, size_t column, double *weights)
{
    weights[0] = ns_to_seconds(design->columns[column].region->covered_ns);
    for (size_t other = 0; other < design->count; other++)
        weigh(design, other, overlap_seconds(design, column, other), weights);
}

void design_charge(const struct design *design, size_t column, double *weights)
{
    design_alone(design, column, weights);
    for (size_t term = 1; term < design_terms(design); term++)
        weights[term] *= overlap_seconds(design, column, column);
    weights[0] = design->columns[column].region->shared_ns * 1e-9;
    for (enum lull lull = 0; lull < LULL_KINDS; lull++)
        weights[time_term(lull_column(design, lull))] = design->columns[column].lull_seconds[lull];
    for (size_t other = column + 1; other < design->count; other++) {
        size_t above = other;
        while (above != NO_COLUMN && above != column)
            above = design->columns[above].parent;
        if (above == column)
            weigh(design, other, overlap_seconds(design, other, other), weights);
    }
}
