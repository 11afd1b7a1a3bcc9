/*
 * What the program did, as the columns of a regression. A column is a region with its children, so
 * its power is what it adds to its parent's, and a region without one counts as its parent. The
 * last columns are the lulls, long times without a move: those need not draw what a gap between
 * calls does.
 */
#pragma once

#include "analysis/regression/occupancy.h"
#include "analysis/tree.h"
#include "base/partner.h"

#define COLUMNS_MAX 256
#define NO_COLUMN SIZE_MAX

enum lull {
    LULL_SHORT,
    LULL_LONG, /* than any call that has a term */
    LULL_KINDS,
};

#define TERMS_MAX (1 + 2 * (COLUMNS_MAX + 1 + LULL_KINDS))

struct column {
    const struct region *region; /* NULL for the lulls, and for the other outermost regions */
    size_t parent;
    struct occupancy occupancy;
    int64_t threads;
    double calls; /* so far, of those that have a term */
    double call_seconds;
    double lull_seconds[LULL_KINDS]; /* its threads' share of those */
    double runs;                     /* of samples, so far */
    double lone_runs;
};

/*
 * A regression's terms are the power with no region, then the power of a thread in each column, and
 * then the energy of a call of each. A figure is a sum of these, each with a weight.
 */
static inline size_t time_term(size_t column)
{
    return 1 + column;
}

struct design {
    const struct tree *tree; /* that has been through the host's time */
    int64_t origin_ns;
    int64_t longest_call_ns; /* that has a term */
    int64_t lull_ns;         /* the shortest; less than that */
    int64_t sampled_ns;      /* as a supply's */
    struct partner *partner; /* for all who compute with it */
    struct column *columns;  /* the longest first */
    size_t count;
    bool crowded;              /* much of the time is in regions that have no column */
    size_t *column_of;         /* by the region's number */
    size_t others;             /* the column of the outermost regions that have none of their own */
    struct occupancy needless; /* the lulls that no region's figure needs */

    size_t *open; /* columns with a thread in them */
    size_t open_count;
    /* For each pair: the second's thread time while any thread was in the first. */
    uint64_t *overlaps_ns;
    /* For each pair: the covariance of the errors in their times, if those come from samples. */
    double *noise;
    struct {
        size_t column;
        int64_t time_ns;
        double variance;
    } left; /* by the latest thread to leave one */

    size_t knots;
    double first_time; /* NAN before the first move */
    double last_time;
    int64_t last_ns;
    bool out_of_memory;
};

static inline size_t call_term(const struct design *design, size_t column)
{
    return 1 + design->count + column;
}

static inline size_t design_terms(const struct design *design)
{
    return 1 + 2 * design->count;
}

/* Set the first six members before. The caller frees it on failure too. */
bool design_choose(struct design *design, size_t most_columns);
void design_free(struct design *design);

/* A region of the design's tree is entered, or left after the entry that the visit gives. */
void design_enter(struct design *design, const struct region *region, int64_t time_ns);
void design_leave(struct design *design, const struct region *region, int64_t entered_ns,
                  int64_t time_ns);

/* After the last move. */
void design_finish(struct design *design);

/* These do to all columns what their namesakes do to an occupancy. */
void design_settle(struct design *design, double time);
void design_forget(struct design *design, double time);

/* Whether all the time between these two lies in a lull that no figure needs. */
bool design_is_needless(const struct design *design, double from, double to);

/* These three give weights, one for each term. The last two need all threads to have left. */

/* The power while one thread is in the column, and no other in any. */
void design_alone(const struct design *design, size_t column, double *weights);

/* The energy while any thread was in it. */
void design_during(const struct design *design, size_t column, double *weights);

/* The energy that its threads added, and their share of the rest. */
void design_charge(const struct design *design, size_t column, double *weights);

static inline bool region_runs_alone(const struct region *region)
{
    return region->shared_ns >= (1 - 1e-6) * (double)region->covered_ns;
}
