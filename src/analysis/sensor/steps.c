#include "analysis/sensor/steps.h"

#include <stdlib.h>

#include "analysis/quantile.h"
#include "base/number.h"

#define SETTLED_MIN 4

/* One update, or several that were pooled. */
struct point {
    double age; /* since the edge */
    double share;
    double weight;
};

struct overlay {
    struct point *points;
    size_t count;
    double *settled[2]; /* the watts at rest before such a step, and after it */
    size_t settled_count[2];
};

static void gather(struct overlay *overlay, bool rising, const struct updates *updates,
                   const struct wave *edges, const struct shape *shape)
{
    double reach = shape_reach(shape) + updates->step;
    size_t index = 0;
    for (size_t i = 0; i < updates->count; i++) {
        const struct update *update = &updates->items[i];
        double end = update->time - shape->terms[LAG];
        index = wave_find(edges, end + updates->step, index);
        const struct knot *edge = &edges->knots[index];
        bool after = (edge->level > 0) == rising;
        if (update->extra > 2 * updates->step)
            continue;
        if (index == 0 || end - edge->time > reach)
            overlay->settled[after][overlay->settled_count[after]++] = update->watts;
        if (after && index > 0 && (index == 1 || edge->time - edge[-1].time > reach))
            overlay->points[overlay->count++] = (struct point){end - edge->time, update->watts, 1};
    }
}

static int compare_ages(const void *left, const void *right)
{
    double a = ((const struct point *)left)->age;
    double b = ((const struct point *)right)->age;
    return (a > b) - (a < b);
}

/* Replaces the shares by the nearest ones that never fall, by pooling neighbours that do. */
static void make_monotone(struct point *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct point *last = &points[i];
        while ((size_t)last->weight <= i) {
            const struct point *before = last - (size_t)last->weight;
            if (before->share <= last->share)
                break;
            double weight = before->weight + last->weight;
            last->share = (before->share * before->weight + last->share * last->weight) / weight;
            last->weight = weight;
        }
    }
    for (size_t i = count; i-- > 1;) {
        if (points[i].weight > 1)
            points[i - 1] =
                (struct point){points[i - 1].age, points[i].share, points[i].weight - 1};
    }
}

/* The age at which the share is passed, between those of the points either side. */
static struct estimate crossing(const struct overlay *overlay, double share)
{
    for (size_t i = 1; i < overlay->count; i++) {
        const struct point *a = &overlay->points[i - 1];
        const struct point *b = a + 1;
        if (a->share < share && b->share >= share)
            return (struct estimate){a->age + (b->age - a->age) * (share - a->share) /
                                                  (b->share - a->share),
                                     a->age, b->age};
    }
    return estimate_unknown(NULL);
}

static struct estimate measure(struct overlay *overlay)
{
    static const char few[] = "no step runs from one rest to the next";
    double levels[2];
    double spread = 0;
    for (int side = 0; side < 2; side++) {
        double *watts = overlay->settled[side];
        size_t count = overlay->settled_count[side];
        if (count < SETTLED_MIN)
            return estimate_unknown(few);
        sort_values(watts, count);
        levels[side] = quantile(watts, count, 0.5);
        spread = greater(spread, quantile(watts, count, 0.84) - quantile(watts, count, 0.16));
    }
    double swing = levels[1] - levels[0];
    if (!(fabs(swing) > spread))
        return estimate_unknown("its noise is as large as the step");
    double midway = 0;
    qsort(overlay->points, overlay->count, sizeof *overlay->points, compare_ages);
    for (size_t i = 0; i < overlay->count; i++)
        overlay->points[i].share = (overlay->points[i].share - levels[0]) / swing;
    make_monotone(overlay->points, overlay->count);
    for (size_t i = 0; i < overlay->count; i++)
        midway += fabs(overlay->points[i].share - 0.5) < 0.4;
    /* Noise moves each crossing, less so where many points share it. */
    double blur = lesser(spread / fabs(swing) / cbrt(greater(midway / 4, 1)), 0.07);
    double time = crossing(overlay, 0.9).value - crossing(overlay, 0.1).value;
    double low = crossing(overlay, 0.9 - blur).low - crossing(overlay, 0.1 + blur).high;
    double high = crossing(overlay, 0.9 + blur).high - crossing(overlay, 0.1 - blur).low;
    if (isnan(time))
        return estimate_unknown(few);
    if (midway < 2)
        return estimate_at_most(high, "too few updates fell within a step");
    return (struct estimate){time, greater(low, 0), high};
}

bool steps_overlay(struct estimate *time, bool rising, const struct updates *updates,
                   const struct wave *edges, const struct shape *shape)
{
    struct overlay overlay = {
        .points = calloc(updates->count, sizeof *overlay.points),
        .settled = {calloc(updates->count, sizeof(double)), calloc(updates->count, sizeof(double))},
    };
    bool ok = overlay.points && overlay.settled[0] && overlay.settled[1];
    if (ok) {
        gather(&overlay, rising, updates, edges, shape);
        *time = measure(&overlay);
    }
    free(overlay.points);
    free(overlay.settled[0]);
    free(overlay.settled[1]);
    return ok;
}
