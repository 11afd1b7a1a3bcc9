#include "report/html/route.h"

#include <math.h>
#include <stdlib.h>

/* Readings are in microwatts. */
#define SAME_WATTS 1e-5

static double length_ns(const struct stretch *stretch)
{
    return (double)(stretch->end_ns - stretch->start_ns);
}

static inline void pass_on(struct route *route)
{
    const struct stretch *held = &route->held;
    int64_t start_ns = greater_ns(held->start_ns, route->end_ns);
    struct stretch *next = bytes_room(route->output, sizeof *next);
    if (!next || held->end_ns <= start_ns)
        return;
    *next = (struct stretch){start_ns, held->end_ns, held->value, held->gap};
    route->output->size += sizeof *next;
    route->end_ns = held->end_ns;
}

static inline void hold(struct route *route, struct stretch next)
{
    pass_on(route);
    route->held = next;
}

static void join(struct route *route, struct stretch next)
{
    struct stretch *held = &route->held;
    double share = length_ns(&next) / (length_ns(held) + length_ns(&next));
    held->value += (next.value - held->value) * share;
    held->end_ns = next.end_ns;
}

static bool follows_on(const struct route *route, const struct stretch *next)
{
    return route->held.end_ns == next->start_ns && !route->held.gap && length_ns(&route->held) > 0;
}

/*
 * The mean between two readings would show a spike of one reading at half its height. So each
 * reading is drawn as it was, and gives way to the next at the time that keeps the energy.
 */
static void add_readings(struct route *route, struct stretch whole, double last_watts)
{
    bool follows = follows_on(route, &whole);
    double first_watts = follows ? route->held.value : 2 * whole.value - last_watts;
    double rise = last_watts - first_watts;
    bool flat = fabs(rise) < SAME_WATTS && fabs(last_watts - whole.value) < SAME_WATTS;
    double share = flat ? 0.5 : (last_watts - whole.value) / rise;
    /* Then readings in between were higher or lower than both, and only the mean is known. */
    if (!(share >= 0 && share < 1) || first_watts < 0) {
        hold(route, whole);
        return;
    }
    int64_t turn_ns = whole.start_ns + (int64_t)(share * length_ns(&whole));
    if (follows)
        route->held.end_ns = turn_ns;
    else
        hold(route, (struct stretch){whole.start_ns, turn_ns, first_watts});
    hold(route, (struct stretch){turn_ns, whole.end_ns, last_watts});
}

/* A counter moves in jumps, so the sliver that a span's edge cuts off can show any power. */
static void add_mean(struct route *route, struct stretch next, const struct span *span)
{
    const struct stretch *held = &route->held;
    bool last =
        next.end_ns == span->end_ns + route->axis_ns && 2 * length_ns(&next) < length_ns(held);
    bool first =
        held->start_ns == span->start_ns + route->axis_ns && 2 * length_ns(held) < length_ns(&next);
    if ((first || last) && follows_on(route, &next))
        join(route, next);
    else
        hold(route, next);
}

/* The power of a step that ends in a gap is that of the time before the gap. */
static void add_broken(struct route *route, struct stretch stretch, double joules)
{
    double seen_ns = joules > 0 ? joules / stretch.value * SECOND_NS : 0;
    if (!isnan(stretch.value) && seen_ns + MICROSECOND_NS < length_ns(&stretch)) {
        int64_t end_ns = stretch.start_ns + nearest(seen_ns);
        hold(route, (struct stretch){stretch.start_ns, end_ns, stretch.value});
        stretch.value = NAN;
    }
    stretch.gap = true;
    hold(route, stretch);
}

void route_add(struct route *route, const struct step *step, const struct span *span,
               struct bytes *output)
{
    route->output = output;
    struct stretch stretch = {step->start_ns + route->axis_ns, step->end_ns + route->axis_ns,
                              isfinite(step->watts) ? step->watts : NAN};
    if (stretch.end_ns == stretch.start_ns)
        return;
    if (!step->complete || isnan(stretch.value))
        add_broken(route, stretch, step->joules);
    else if (isnan(step->last_watts))
        add_mean(route, stretch, span);
    else
        add_readings(route, stretch, step->last_watts);
}

void route_draw(const struct route *route, const struct bytes *output)
{
    const struct stretch *stretches = (const void *)output->data;
    size_t count = output->size / sizeof *stretches;
    struct curve *curve = route->curve;
    for (size_t i = 0; curve && i < count; i++)
        curve_add(curve, stretches[i]);
    if (route->total)
        total_add(route->total, route->addend, stretches, count);
}

bool route_finish(struct route *route)
{
    struct bytes output = {0};
    route->output = &output;
    pass_on(route);
    route->output = NULL;
    route_draw(route, &output);
    free(output.data);
    return !output.failed;
}
