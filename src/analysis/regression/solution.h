/*
 * Least squares by the sweep operator, which takes terms in and out one at a time. So it shows
 * which the data cannot tell apart, and never invents a split between them.
 */
#pragma once

#include "analysis/regression/sums.h"

/* A call's term is kept if it lowers the squares by this many variances, and in doubt if by that.
 */
#define CALL_PROVEN 11.0
#define CALL_POSSIBLE 3.84

struct solution {
    const struct sums *sums;
    double *matrix;
    bool *swept;
    double *values; /* of the terms; 0 for one that is left out */
    double *scores; /* for each group: each term's products with the residuals */
    double *scratch;
    size_t rank;
    size_t calls;      /* terms of those that are kept */
    double correction; /* the share of the noise in sampled times that is taken out */
    double mean_watts;
    double squares;       /* of the residuals */
    double plain_squares; /* with no region at all */
    double variance;      /* of a row; infinite with too few */
};

/* The caller frees it on failure too. */
bool solution_open(struct solution *solution, const struct sums *sums);
void solution_free(struct solution *solution);

/* `correction` is from 0 to 1. */
void solution_find(struct solution *solution, double call_threshold, double correction);

/* The largest correction that leaves the readings any noise of their own. */
double solution_most_correction(struct solution *solution);

double solution_value(const struct solution *solution, const double *weights);

/* By how much the squares would grow if that sum had to be 0; or 0 if the data leaves it open. */
double solution_cost_of_zero(struct solution *solution, const double *weights);

double solution_group_squares(const struct solution *solution, size_t group);

struct precision {
    double margin; /* of a 95% interval */
    double untold; /* what the terms that the data cannot tell could add or take */
    double reach;  /* the most that it could be off if all the residuals were of its making */
    double groups; /* that it rests on, in effect */
};

/* Once, before any precision. The sums must have GROUPS. */
void solution_score(struct solution *solution);

struct precision solution_precision(struct solution *solution, const double *weights);
