#include "analysis/regression/occupancy.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"

#define FILTER_MEMORY 10

static inline struct amount plus(struct amount sum, struct amount more, double factor)
{
    return (struct amount){sum.seconds + factor * more.seconds, sum.calls + factor * more.calls};
}

/* The first of the knots from `low` to `high` that lies after the time, or `high`. */
static inline size_t bisect(const struct knot *knots, size_t low, size_t high, double time)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (knots[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool occupancy_move(struct occupancy *occupancy, double time, double threads)
{
    if (occupancy->count == occupancy->capacity) {
        size_t capacity = occupancy->capacity + occupancy->capacity / 2 + 16;
        struct knot *knots = realloc(occupancy->knots, capacity * sizeof *knots);
        if (!knots)
            return false;
        occupancy->knots = knots;
        occupancy->capacity = capacity;
    }
    occupancy->knots[occupancy->count++] = (struct knot){time, {threads, 0}};
    return true;
}

void occupancy_call(struct occupancy *occupancy, double start)
{
    struct knot *end = &occupancy->knots[occupancy->count - 1];
    size_t reach = 1;
    while (reach < occupancy->count - 1 - occupancy->settled && (end - reach)->time > start)
        reach *= 2;
    size_t low = reach < occupancy->count - 1 - occupancy->settled ? occupancy->count - 1 - reach
                                                                   : occupancy->settled;
    struct knot *begin =
        &occupancy->knots[bisect(occupancy->knots, low + 1, occupancy->count - 1, start) - 1];
    double rate = 1 / (end->time - begin->time);
    begin->sum.calls += rate;
    end->sum.calls -= rate;
}

void occupancy_settle(struct occupancy *occupancy, double time)
{
    for (; occupancy->settled < occupancy->count; occupancy->settled++) {
        struct knot *knot = &occupancy->knots[occupancy->settled];
        if (knot->time > time)
            return;
        struct amount change = knot->sum;
        knot->sum = occupancy->settled
                        ? plus(knot[-1].sum, occupancy->rate, knot->time - knot[-1].time)
                        : (struct amount){0};
        occupancy->rate = plus(occupancy->rate, change, 1);
        /* Rounding must not leave a rate of calls behind. */
        if (occupancy->rate.seconds == 0)
            occupancy->rate.calls = 0;
    }
}

static void close_up(struct occupancy *occupancy, size_t to, size_t from)
{
    if (from == to)
        return;
    memmove(occupancy->knots + to, occupancy->knots + from,
            (occupancy->count - from) * sizeof *occupancy->knots);
    occupancy->count -= from - to;
    occupancy->settled -= from - to;
}

void occupancy_forget(struct occupancy *occupancy, double time)
{
    size_t next = bisect(occupancy->knots, 0, occupancy->settled, time);
    close_up(occupancy, 0, next ? next - 1 : 0);
}

void occupancy_thin(struct occupancy *occupancy, double grain)
{
    if (occupancy->settled < 3)
        return;
    size_t kept = 1;
    for (size_t i = 1; i + 1 < occupancy->settled; i++) {
        if (occupancy->knots[i + 1].time - occupancy->knots[kept - 1].time > grain)
            occupancy->knots[kept++] = occupancy->knots[i];
    }
    close_up(occupancy, kept, occupancy->settled - 1);
}

static inline void seek(const struct occupancy *occupancy, struct bookmark *mark, double time)
{
    size_t low = mark->next;
    size_t high = low;
    if (low > 0 && occupancy->knots[low - 1].time > time)
        low = 0;
    for (size_t stride = 1; high < occupancy->settled && occupancy->knots[high].time <= time;
         stride *= 2) {
        low = high + 1;
        high = high + stride < occupancy->settled ? high + stride : occupancy->settled;
    }
    mark->next = bisect(occupancy->knots, low, high, time);
}

/* Between the knot before `next` and that one, which must not lie at one time. */
static inline struct amount rate_before(const struct occupancy *occupancy, size_t next)
{
    if (next == occupancy->settled)
        return occupancy->rate;
    if (next == 0)
        return (struct amount){0};
    const struct knot *knot = &occupancy->knots[next];
    double per_second = 1 / (knot->time - knot[-1].time);
    return (struct amount){(knot->sum.seconds - knot[-1].sum.seconds) * per_second,
                           (knot->sum.calls - knot[-1].sum.calls) * per_second};
}

static inline struct amount sum_at(const struct occupancy *occupancy, struct bookmark *mark,
                                   double time)
{
    seek(occupancy, mark, time);
    const struct knot *knot = &occupancy->knots[mark->next ? mark->next - 1 : 0];
    return plus(knot->sum, rate_before(occupancy, mark->next), time - knot->time);
}

bool occupancy_is_empty(const struct occupancy *occupancy, struct bookmark *mark, double from,
                        double to)
{
    seek(occupancy, mark, from);
    if (mark->next == occupancy->settled)
        return occupancy->rate.seconds == 0;
    const struct knot *next = &occupancy->knots[mark->next];
    return next->time >= to && (mark->next == 0 || next[-1].sum.seconds == next->sum.seconds);
}

struct amount occupancy_mean(const struct occupancy *occupancy, struct bookmark *mark, double time,
                             double width)
{
    if (occupancy->settled == 0)
        return (struct amount){0};
    struct knot from = {time - width / 2, sum_at(occupancy, mark, time - width / 2)};
    double end = time + width / 2;
    if (end <= from.time)
        return from.sum;
    struct bookmark ahead = *mark;
    struct knot last = {end, sum_at(occupancy, &ahead, end)};
    /* Counted from the first value, so that an occupancy that stands still gives exactly that. */
    struct amount first = from.sum;
    struct amount mean = {0};
    for (size_t i = mark->next; i <= ahead.next; i++) {
        const struct knot *to = i < ahead.next ? &occupancy->knots[i] : &last;
        mean = plus(mean, plus(plus(from.sum, to->sum, 1), first, -2), to->time - from.time);
        from = *to;
    }
    return plus(first, mean, 0.5 / (end - (time - width / 2)));
}

/* exp(-x), to six digits of 1. */
static double decay(double x)
{
    double y = lesser(x, 32) / 32;
    double result = 1 / (1 + y * (1 + y / 2 * (1 + y / 3 * (1 + y / 4))));
    for (int i = 0; i < 5; i++)
        result *= result;
    return result;
}

/* A filter holds back its time constant times the rate that it shows. */
struct amount occupancy_filtered(const struct occupancy *occupancy, struct bookmark *mark,
                                 double time, double tau)
{
    if (occupancy->settled == 0)
        return (struct amount){0};
    double oldest = time - FILTER_MEMORY * tau;
    if (!mark->filtering || mark->time < oldest || mark->time > time)
        *mark = (struct bookmark){mark->next, true, oldest};
    while (mark->time < time) {
        seek(occupancy, mark, mark->time);
        double to = mark->next < occupancy->settled
                        ? lesser(occupancy->knots[mark->next].time, time)
                        : time;
        struct amount rate = rate_before(occupancy, mark->next);
        mark->filtered_rate =
            plus(rate, plus(mark->filtered_rate, rate, -1), decay((to - mark->time) / tau));
        mark->time = to;
    }
    return plus(sum_at(occupancy, mark, time), mark->filtered_rate, -tau);
}
