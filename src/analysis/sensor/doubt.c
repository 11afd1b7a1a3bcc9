#include "analysis/sensor/doubt.h"

#include "analysis/correlation.h"
#include "base/number.h"

#define BLOCKS 24
/* A fit hides some of a drift, so errors that keep this much of the last are taken for one. */
#define DRIFT_MEMORY 0.5
/* Student's t for 95%, with that many blocks. */
#define SPREAD 2.07

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* How each reading would move with the unknown. */
static void find_slopes(double *slopes, struct trials *trials, const struct trial *best,
                        int unknown)
{
    size_t count = trials->updates.count;
    struct shape shape = best->shape;
    trial_of(trials, shape, 0);
    for (size_t i = 0; i < count; i++)
        slopes[i] = unknown == OFFSET ? 1 : trials->shaped[i];
    if (unknown >= TERMS)
        return;
    double step = trial_step(trials, &shape) / 8;
    shape.terms[unknown] += step;
    trial_of(trials, shape, 0);
    for (size_t i = 0; i < count; i++)
        slopes[i] = best->gain * (trials->shaped[i] - slopes[i]) / step;
}

/* Makes the last column a unit vector at right angles to the others. Returns its length before. */
static double orthogonalise(double *columns, size_t last, size_t count)
{
    double *column = columns + last * count;
    double whole = sqrt(dot(column, column, count));
    for (const double *other = columns; other < column; other += count) {
        double shared = dot(column, other, count);
        for (size_t i = 0; i < count; i++)
            column[i] -= shared * other[i];
    }
    double length = sqrt(dot(column, column, count));
    length = length > 1e-7 * whole ? length : 0;
    for (size_t i = 0; i < count; i++)
        column[i] = length > 0 ? column[i] / length : 0;
    return length;
}

static double error_at(const struct trials *trials, const struct trial *best, size_t index)
{
    return trials->updates.items[index].watts - best->gain * trials->shaped[index] - best->offset;
}

/*
 * A real sensor's errors are largest at the edges and come in runs, so they are summed by blocks.
 * Each is first enlarged to what it would be had the fit not bent toward it.
 */
static double block_variance(const struct trials *trials, const struct trial *best,
                             const double *columns, size_t last)
{
    size_t count = trials->updates.count;
    double sums[BLOCKS] = {0};
    for (size_t i = 0; i < count; i++) {
        double leverage = 0;
        for (size_t j = 0; j <= last; j++)
            leverage += pow(columns[j * count + i], 2);
        double error = error_at(trials, best, i);
        sums[i * BLOCKS / count] += columns[last * count + i] * error / greater(1 - leverage, 0.1);
    }
    return dot(sums, sums, BLOCKS);
}

/* How many readings a width moves by a good part of the load's swing. */
static double count_caught(const struct trials *trials, const struct trial *best,
                           const double *slopes)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < trials->updates.count; i++) {
        least = lesser(least, trials->shaped[i]);
        most = greater(most, trials->shaped[i]);
    }
    double width = best->shape.terms[WINDOW] + 2 * best->shape.terms[TAU];
    double caught = 0;
    for (size_t i = 0; i < trials->updates.count; i++)
        caught += fabs(slopes[i]) * width > 0.05 * best->gain * (most - least);
    return caught;
}

struct doubt doubt_of(struct trials *trials, const struct trial *best, int unknown)
{
    size_t count = trials->updates.count;
    double *columns = trials->columns;
    size_t last = 0;
    for (int other = UNKNOWNS - 1; other >= 0; other--) {
        if (other == unknown || (other < TERMS && !(best->free_terms & 1U << other)))
            continue;
        find_slopes(columns + last * count, trials, best, other);
        orthogonalise(columns, last++, count);
    }
    double *own = columns + last * count;
    find_slopes(own, trials, best, unknown);
    struct doubt doubt;
    doubt.support = count_caught(trials, best, own);
    double length = orthogonalise(columns, last, count);
    trial_of(trials, best->shape, 0);
    doubt.variance = greater(best->cost / (double)(count - last - 1),
                             block_variance(trials, best, columns, last));
    doubt.margin = length > 0 ? SPREAD * sqrt(doubt.variance) / length : INFINITY;
    return doubt;
}

/* In standard errors, how well what is new in every so many readings agrees with the wave. */
static double fresh_agreement(const struct trials *trials, const struct trial *best, size_t stride)
{
    const struct update *updates = trials->updates.items;
    struct correlation memory = {0};
    for (size_t i = stride; i < trials->updates.count; i += stride)
        correlation_add(&memory, error_at(trials, best, i - stride), error_at(trials, best, i));
    double kept = fmax(correlation_value(&memory), 0);
    kept = kept > DRIFT_MEMORY || stride > 1 ? 1 : kept;
    struct correlation fresh = {0};
    for (size_t i = stride; i < trials->updates.count; i += stride)
        correlation_add(&fresh, trials->shaped[i] - kept * trials->shaped[i - stride],
                        updates[i].watts - kept * updates[i - stride].watts);
    /* A drift is as strong between the edges, where a poor fit adds nothing to the errors. */
    double squares = 0;
    double quiet = 0;
    for (size_t i = stride; i < trials->updates.count; i += stride) {
        double move = trials->shaped[i] - kept * trials->shaped[i - stride] - fresh.mean_x;
        if (move * move * (double)fresh.count > 2 * fresh.squares_x)
            continue;
        squares += pow(error_at(trials, best, i) - kept * error_at(trials, best, i - stride), 2);
        quiet++;
    }
    return fresh.products / sqrt(fresh.squares_x * squares / quiet);
}

bool doubt_is_overcome(struct trials *trials, const struct trial *best)
{
    struct trial fixed = *best;
    fixed.free_terms = 0;
    /* The search has tried a thousand shapes, so it takes six standard errors and not two. */
    if (best->gain <= 3 * doubt_of(trials, &fixed, GAIN).margin)
        return false;
    /* A drift can rise with a few steps by luck, but not at their very edges. */
    for (size_t stride = 1; stride == 1 || stride * BLOCKS <= trials->updates.count; stride *= 4) {
        if (fresh_agreement(trials, best, stride) > 3 * SPREAD)
            return true;
    }
    return false;
}

/* How much worse the best fit is with the term moved, where 1 is the edge of the interval. */
static double strain(const struct doubt *doubt, struct trials *trials, const struct trial *best,
                     enum term term, double move)
{
    struct trial moved = *best;
    moved.free_terms &= ~(1U << term);
    moved.shape.terms[term] += move;
    /* The others start where they keep the delay, which the data fix best. */
    double delay = shape_delay(&moved.shape) - shape_delay(&best->shape);
    if (term != LAG)
        moved.shape.terms[LAG] -= delay;
    moved = trial_refine(trials, moved, fabs(move));
    return sqrt(greater(moved.cost - best->cost, 0) / doubt->variance) / SPREAD;
}

/* `room` has the sign of the side. Returns the move to the interval's end, or all of the room. */
static double reach(const struct doubt *doubt, struct trials *trials, const struct trial *best,
                    enum term term, double room)
{
    double inside = 0;
    double outside = fabs(room);
    double step = trial_step(trials, &best->shape);
    double move = lesser(clamp(doubt->margin, step / 1000, step), outside);
    bool bounded = false;
    for (int round = 0; round < 24 && outside - inside > outside / 16; round++) {
        double found = strain(doubt, trials, best, term, copysign(move, room));
        if (found > 0.9 && found < 1.2)
            return copysign(lesser(move / lesser(found, 1), outside), room);
        bounded |= found > 1;
        *(found > 1 ? &outside : &inside) = move;
        move = bounded ? (inside + outside) / 2 : lesser(2 * move, outside);
    }
    return copysign(outside, room);
}

struct estimate doubt_interval(const struct doubt *doubt, struct trials *trials,
                               const struct trial *best, enum term term)
{
    double value = best->shape.terms[term];
    double least = term == LAG ? -trials->max_lag : 0;
    double most = term == LAG ? trials->max_lag : trials->max_window;
    return (struct estimate){value, value + reach(doubt, trials, best, term, least - value),
                             value + reach(doubt, trials, best, term, most - value)};
}
