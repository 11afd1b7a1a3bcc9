#include "analysis/regression/solution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/mean.h"
#include "base/number.h"

/* A term is told apart if this share of its squares is its own. */
#define OWN_SHARE 1e-7
/* A sampled time is told apart if no more than this share of what is its own is noise. */
#define NOISE_SHARE 0.75
/* No sensor, and no model of one, is taken to be better than this share of the mean power. */
#define LEAST_NOISE 5e-4
#define LEAST_FREEDOM 8

bool solution_open(struct solution *solution, const struct sums *sums)
{
    size_t size = sums->terms + 1;
    *solution = (struct solution){
        sums,
        .matrix = calloc(cell(sums->terms, sums->terms) + 1, sizeof *solution->matrix),
        .swept = calloc(size, sizeof *solution->swept),
        .values = calloc(size, sizeof *solution->values),
        .scratch = calloc(size, sizeof *solution->scratch),
        .scores = calloc(sums->groups * size, sizeof *solution->scores),
    };
    return solution->matrix && solution->swept && solution->values && solution->scratch &&
           solution->scores;
}

void solution_free(struct solution *solution)
{
    free(solution->matrix);
    free(solution->swept);
    free(solution->values);
    free(solution->scratch);
    free(solution->scores);
}

/* Among swept terms the matrix is minus the inverse, and between them and others, a regression. */
static void sweep(struct solution *solution, size_t term)
{
    size_t size = solution->sums->terms + 1;
    double *restrict matrix = solution->matrix;
    double *restrict pivots = solution->scratch;
    for (size_t i = 0; i < size; i++)
        pivots[i] = matrix[cell(i, term)];
    double inverse = 1 / pivots[term];
    for (size_t i = 0; i < size; i++) {
        double factor = pivots[i] * inverse;
        double *row = &matrix[cell(i, 0)];
        for (size_t j = 0; factor != 0 && j <= i; j++)
            row[j] -= factor * pivots[j];
    }
    for (size_t i = 0; i < size; i++)
        matrix[cell(i, term)] = pivots[i] * (solution->swept[term] ? -inverse : inverse);
    matrix[cell(term, term)] = -inverse;
    solution->swept[term] = !solution->swept[term];
    solution->rank += solution->swept[term] ? 1 : SIZE_MAX;
}

static double total_exposure(const struct sums *sums)
{
    double exposure = 0;
    for (size_t group = 0; group < sums->groups; group++)
        exposure += sums->exposures[group];
    return exposure;
}

static void load(struct solution *solution)
{
    const struct sums *sums = solution->sums;
    size_t cells = cell(sums->terms + 1, 0);
    memcpy(solution->matrix, sums->products, cells * sizeof *solution->matrix);
    for (size_t group = 1; group < sums->groups; group++) {
        for (size_t i = 0; i < cells; i++)
            solution->matrix[i] += sums_group(sums, group)[i];
    }
    double exposure = solution->correction * total_exposure(sums);
    for (size_t i = 0; exposure > 0 && i < sums->terms; i++) {
        for (size_t j = 0; j <= i; j++)
            solution->matrix[cell(i, j)] -= exposure * sums_noise(sums, i, j);
    }
    memset(solution->swept, 0, sums->terms * sizeof *solution->swept);
    solution->rank = solution->calls = 0;
}

/* The noise in what is left of a term, or of the readings, once the swept terms are taken off. */
static double noise_left(const struct solution *solution, size_t term)
{
    const struct sums *sums = solution->sums;
    if (solution->correction == 0)
        return 0;
    double noise = sums_noise(sums, term, term);
    for (size_t i = 1; i < term; i++) {
        if (!solution->swept[i])
            continue;
        double across = -2 * sums_noise(sums, i, term);
        for (size_t j = 1; j < term; j++)
            across +=
                solution->swept[j] ? solution->matrix[cell(j, term)] * sums_noise(sums, i, j) : 0;
        noise += solution->matrix[cell(i, term)] * across;
    }
    return noise * solution->correction * total_exposure(sums);
}

static void take_if_told(struct solution *solution, size_t term)
{
    double squares = 0;
    for (size_t group = 0; group < solution->sums->groups; group++)
        squares += sums_group(solution->sums, group)[cell(term, term)];
    double own = solution->matrix[cell(term, term)];
    if (own > OWN_SHARE * squares &&
        NOISE_SHARE * own > (1 - NOISE_SHARE) * noise_left(solution, term))
        sweep(solution, term);
}

static void note_squares(struct solution *solution)
{
    const struct sums *sums = solution->sums;
    double least = LEAST_NOISE * solution->mean_watts + 1e-9;
    solution->squares = greater(
        solution->matrix[cell(sums->terms, sums->terms)] + noise_left(solution, sums->terms), 0);
    solution->variance = INFINITY;
    if (sums->rows >= solution->rank + LEAST_FREEDOM)
        solution->variance =
            greater(solution->squares / (double)(sums->rows - solution->rank), least * least);
}

static void choose_calls(struct solution *solution, double threshold)
{
    size_t terms = solution->sums->terms;
    size_t first = call_term(solution->sums->design, 0);
    size_t rank = solution->rank;
    for (size_t term = first; term < terms; term++)
        take_if_told(solution, term);
    note_squares(solution);
    while (solution->rank > rank) {
        size_t weakest = 0;
        double least = threshold * solution->variance;
        for (size_t term = first; term < terms; term++) {
            double value = solution->matrix[cell(terms, term)];
            if (solution->swept[term] &&
                value * value < -least * solution->matrix[cell(term, term)]) {
                least = -value * value / solution->matrix[cell(term, term)];
                weakest = term;
            }
        }
        if (!weakest)
            break;
        sweep(solution, weakest);
    }
    solution->calls = solution->rank - rank;
}

void solution_find(struct solution *solution, double call_threshold, double correction)
{
    size_t terms = solution->sums->terms;
    solution->correction = correction;
    load(solution);
    take_if_told(solution, 0);
    solution->mean_watts = solution->matrix[cell(terms, 0)];
    solution->plain_squares = greater(solution->matrix[cell(terms, terms)], 0);
    for (size_t column = 0; column < solution->sums->design->count; column++)
        take_if_told(solution, time_term(column));
    choose_calls(solution, call_threshold);
    note_squares(solution);
    for (size_t term = 0; term < terms; term++)
        solution->values[term] = solution->swept[term] ? solution->matrix[cell(terms, term)] : 0;
}

double solution_most_correction(struct solution *solution)
{
    size_t terms = solution->sums->terms;
    double low = 0;
    double high = solution->sums->design->sampled_ns ? 2 : 0;
    if (high == 0)
        return 0;
    solution_find(solution, CALL_PROVEN, 0);
    double uncorrected = solution->squares + CALL_PROVEN * solution->variance;
    bool drowned = false; /* at `high`, a term that matters is taken for noise */
    while (low < 1 && high - low > 0.002) {
        double middle = (low + high) / 2;
        solution_find(solution, CALL_PROVEN, middle);
        double squares = solution->matrix[cell(terms, terms)];
        bool fits = squares >= 0 && squares <= uncorrected;
        drowned = fits ? drowned : squares >= 0;
        *(fits ? &low : &high) = middle;
    }
    return drowned ? 1 : low;
}

double solution_value(const struct solution *solution, const double *weights)
{
    double value = 0;
    for (size_t term = 0; term < solution->sums->terms; term++)
        value += weights[term] * solution->values[term];
    return value;
}

/*
 * Fills the scratch: for a swept term, the inverse times the weights, and for any other, how much
 * of its weight the swept ones leave. Returns the variance of the sum, for rows with a variance
 * of 1.
 */
static double spread(struct solution *solution, const double *weights)
{
    size_t terms = solution->sums->terms;
    double *result = solution->scratch;
    for (size_t i = 0; i < terms; i++)
        result[i] = solution->swept[i] ? 0 : weights[i];
    for (size_t j = 0; j < terms; j++) {
        for (size_t i = 0; solution->swept[j] && weights[j] != 0 && i < terms; i++)
            result[i] -= solution->matrix[cell(i, j)] * weights[j];
    }
    double variance = 0;
    for (size_t i = 0; i < terms; i++)
        variance += solution->swept[i] ? result[i] * weights[i] : 0;
    return variance;
}

/* After `spread`. A term that is not told may be anything up to about the mean power. */
static double untold_joules(const struct solution *solution)
{
    double seconds = 0;
    for (size_t term = 0; term < time_term(solution->sums->design->count); term++)
        seconds += solution->swept[term] ? 0 : fabs(solution->scratch[term]);
    return 2 * seconds * solution->mean_watts;
}

double solution_cost_of_zero(struct solution *solution, const double *weights)
{
    double value = solution_value(solution, weights);
    double variance = spread(solution, weights);
    return variance > 0 && untold_joules(solution) < fabs(value) ? value * value / variance : 0;
}

/* A group's products between a vector and itself. The vector is 0 for terms that are not swept. */
static double squared(const struct solution *solution, const double *vector, size_t group)
{
    const double *products = sums_group(solution->sums, group);
    double sum = 0;
    for (size_t i = 0; i < solution->sums->terms; i++) {
        if (!solution->swept[i])
            continue;
        const double *row = &products[cell(i, 0)];
        double parts[4] = {row[i] * vector[i] / 2};
        size_t j = 0;
        for (; j + 4 <= i; j += 4) {
            for (size_t k = 0; k < 4; k++)
                parts[k] += row[j + k] * vector[j + k];
        }
        for (; j < i; j++)
            parts[0] += row[j] * vector[j];
        sum += 2 * vector[i] * (parts[0] + parts[1] + parts[2] + parts[3]);
    }
    return sum;
}

double solution_group_squares(const struct solution *solution, size_t group)
{
    size_t terms = solution->sums->terms;
    const double *with_readings = &sums_group(solution->sums, group)[cell(terms, 0)];
    return with_readings[terms] - 2 * solution_value(solution, with_readings) +
           squared(solution, solution->values, group);
}

void solution_score(struct solution *solution)
{
    const struct sums *sums = solution->sums;
    for (size_t group = 0; group < sums->groups; group++) {
        const double *products = sums_group(sums, group);
        double exposure = solution->correction * sums->exposures[group];
        for (size_t i = 0; i < sums->terms; i++) {
            double score = products[cell(sums->terms, i)];
            for (size_t j = 0; solution->swept[i] && j < sums->terms; j++)
                score -= (products[cell(i, j)] - exposure * sums_noise(sums, i, j)) *
                         solution->values[j];
            solution->scores[group * sums->terms + i] = score;
        }
    }
}

/* The groups allow for errors that are alike in time or of unlike size, but few groups mislead. */
struct precision solution_precision(struct solution *solution, const double *weights)
{
    const struct sums *sums = solution->sums;
    spread(solution, weights);
    struct precision precision = {.untold = untold_joules(solution)};
    double *vector = solution->scratch;
    for (size_t i = 0; i < sums->terms; i++)
        vector[i] = solution->swept[i] ? vector[i] : 0;
    double own = 0;
    double own_squares = 0;
    double scores = 0;
    for (size_t group = 0; group < sums->groups; group++) {
        double part = squared(solution, vector, group);
        double score = 0;
        for (size_t i = 0; i < sums->terms; i++)
            score += vector[i] * solution->scores[group * sums->terms + i];
        own += part;
        own_squares += part * part;
        scores += score * score;
    }
    precision.groups = own_squares > 0 ? own * own / own_squares : 0;
    if (isinf(solution->variance) || precision.groups < 2) {
        precision.margin = precision.reach = INFINITY;
        return precision;
    }
    size_t freedom = sums->rows - solution->rank;
    scores *= precision.groups / (precision.groups - 1) * (double)sums->rows / (double)freedom;
    precision.margin = greater(student_t(freedom) * sqrt(solution->variance * own),
                               student_t((size_t)precision.groups - 1) * sqrt(scores));
    precision.reach = sqrt(own * (double)sums->rows);
    return precision;
}
