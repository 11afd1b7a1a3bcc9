/* The normal equations: sums of products of the columns, as a sensor would see them, and its rows.
 */
#pragma once

#include "analysis/regression/design.h"
#include "analysis/regression/observations.h"

/* Rows are dealt into this many groups, whose differences show how sure a figure is. */
#define GROUPS 24
/* So many threads may add rows at once, each to groups of its own. */
#define HANDS 2

/* When a row's energy was used. In seconds. */
struct aperture {
    double lag; /* from the window's end to the update */
    double window;
    double blur;  /* the width of each of its edges */
    double drift; /* by how much the lag grows in a second, from `pivot` on */
    double pivot;
    double tau; /* of a filter, in place of the blur */
};

/* How far before an update, and after it, its row reaches at most. */
double aperture_behind(const struct aperture *aperture);
double aperture_ahead(const struct aperture *aperture);

/* Whether all moments count about alike, so that no load can hide from rows this far apart. */
bool aperture_is_even(const struct aperture *aperture, double step);

/* Some of a channel's rows: those from `first` to `end` that belong to the share. */
struct selection {
    const struct observations *rows;
    size_t first;
    size_t end;
    double share;
    double reach; /* a row that lies further than this inside a needless lull is left out */
    /* The share of each clump's mean that is taken out, where the level of power wanders. Its steps
     * are then left out. */
    double wander;
};

/* A symmetric matrix is kept as its lower half. */
static inline size_t cell(size_t row, size_t column)
{
    return row > column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

struct sums {
    const struct design *design;
    size_t terms; /* with or without those of calls; the readings come after them */
    size_t groups;
    double *products; /* a matrix for each group */
    /* What multiplies the design's noise, to give its part in a group's products. */
    double exposures[GROUPS];
    size_t rows;
    double work; /* that it took, in about nanoseconds */
    struct hand *hands;
};

/* `groups` is HANDS or GROUPS. The caller frees it on failure too. */
bool sums_open(struct sums *sums, const struct design *design, bool with_calls, size_t groups);
void sums_clear(struct sums *sums);
void sums_add(struct sums *sums, const struct selection *selection,
              const struct aperture *aperture);
void sums_free(struct sums *sums);

static inline const double *sums_group(const struct sums *sums, size_t group)
{
    return sums->products + group * cell(sums->terms + 1, 0);
}

/* The part that errors in sampled times have in a product, for each unit of exposure. */
double sums_noise(const struct sums *sums, size_t term, size_t other);
