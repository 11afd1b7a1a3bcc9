#include "curve.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"
#include "recording/timeline.h"
#include "report/step.h"

/* One of the channels that the curve adds up. */
struct strand {
    struct timeline timeline;
    struct step step;
    double earlier_joules; /* of the steps before */
    struct tally tally;    /* of all segments so far */
};

struct braid {
    struct strand *strands;
    size_t count;
    struct span span;
};

/* Moves to the step that holds the time just after `time_ns`, or past the last one. */
static bool advance(struct strand *strand, const struct span *span, int64_t time_ns,
                    struct error *error)
{
    bool prompt = timeline_is_prompt(&strand->timeline);
    while (strand->step.end_ns <= time_ns) {
        if (!isnan(strand->step.joules))
            strand->earlier_joules += strand->step.joules;
        struct segment segment;
        enum chunk_status status;
        while ((status = timeline_next(&strand->timeline, &segment, error)) == CHUNK_FOUND) {
            segment_add_between(&segment, span->start_ns, span->end_ns, prompt, &strand->tally);
            if (step_of(&segment, span, prompt, &strand->step))
                break;
        }
        if (status == CHUNK_FAILED)
            return false;
        if (status == CHUNK_NONE)
            strand->step = (struct step){.end_ns = INT64_MAX, .joules = NAN, .watts = NAN};
    }
    return true;
}

static bool advance_all(struct braid *braid, int64_t time_ns, struct error *error)
{
    for (size_t i = 0; i < braid->count; i++) {
        if (!advance(&braid->strands[i], &braid->span, time_ns, error))
            return false;
    }
    return true;
}

/* The power until the next update of any strand, and when that is. One gap makes it NAN. */
static double next_watts(const struct braid *braid, int64_t *until_ns)
{
    double watts = 0;
    *until_ns = braid->span.end_ns;
    for (size_t i = 0; i < braid->count; i++) {
        const struct step *step = &braid->strands[i].step;
        watts += step->complete ? step->watts : NAN;
        *until_ns = lesser_ns(*until_ns, step->end_ns);
    }
    return watts;
}

/* A counter that has moved, and is only yet to move again, leaves no gap. */
static bool has_gap(const struct braid *braid)
{
    bool gap = false;
    for (size_t i = 0; i < braid->count; i++) {
        const struct strand *strand = &braid->strands[i];
        gap |= !strand->step.complete || (isnan(strand->step.joules) && !strand->tally.updates);
    }
    return gap;
}

static double joules_until(const struct braid *braid, int64_t time_ns)
{
    double joules = 0;
    for (size_t i = 0; i < braid->count; i++) {
        const struct step *step = &braid->strands[i].step;
        joules += braid->strands[i].earlier_joules;
        if (!isnan(step->joules))
            joules += step->joules * (double)(time_ns - step->start_ns) /
                      (double)(step->end_ns - step->start_ns);
    }
    return joules;
}

static bool add_point(struct curve *curve, uint64_t ticks, double value, struct error *error)
{
    struct point *point = ARRAY_ADD(curve->points, curve->count);
    if (point)
        *point = (struct point){ticks, value};
    return point || fail_memory(error);
}

/*
 * A gap is NAN in the energy too, since a viewer draws a level stretch of it as 0 W. Steps that a
 * coarse clock puts on one tick become one point.
 */
static bool follow(struct curve *curve, struct braid *braid, enum quantity quantity,
                   const struct window *window, struct error *error)
{
    int64_t time_ns = window->start.ns;
    int64_t point_ns = time_ns;
    double watt_ns = 0;
    bool gap = false;
    size_t told = 1;
    if (!add_point(curve, window->start.ticks, 0, error) || !advance_all(braid, time_ns, error))
        return false;
    while (time_ns < window->end.ns) {
        int64_t until_ns;
        double watts = next_watts(braid, &until_ns);
        watt_ns += watts * (double)(until_ns - time_ns);
        gap |= has_gap(braid);
        time_ns = until_ns;
        if (!advance_all(braid, time_ns, error))
            return false;
        uint64_t ticks = window_ticks(window, time_ns);
        if (ticks == curve->points[curve->count - 1].ticks)
            continue;
        double value = quantity == QUANTITY_ENERGY ? joules_until(braid, time_ns)
                                                   : watt_ns / (double)(time_ns - point_ns);
        if (!add_point(curve, ticks, gap ? NAN : value, error))
            return false;
        if (gap || !isnan(value))
            told = curve->count;
        point_ns = time_ns;
        watt_ns = 0;
        gap = false;
    }
    /* The first point only tells where the first interval begins, and must not show 0 W. */
    if (quantity == QUANTITY_POWER)
        curve->points[0].value = curve->points[1].value;
    /* Power ends with a counter's last update. */
    curve->count = told;
    return true;
}

static void add_notes(const struct strand *strand, const struct span *span, struct notes *notes)
{
    const struct channel *channel = strand->timeline.channel;
    struct usage usage =
        usage_of(channel, &strand->tally, ns_to_seconds(span->end_ns - span->start_ns),
                 strand->timeline.staleness_ns);
    for (size_t i = 0; i < usage.notes.count; i++)
        notes_add(notes, "%s: %s", channel->name, usage.notes.items[i]);
    if (!usage.figure.complete || isnan(usage.figure.joules))
        notes_add(notes, "%s: the trace has NaN for the time that went unobserved", channel->name);
    notes_free(&usage.notes);
}

bool curve_trace(struct curve *curve, const struct host *host, const struct offer *offer,
                 const struct window *window, struct notes *notes, struct error *error)
{
    struct braid braid = {
        .strands = calloc(host->inventory.channel_count, sizeof *braid.strands),
        .span = {.start_ns = window->start.ns, .end_ns = window->end.ns},
    };
    if (!braid.strands)
        return fail_memory(error);
    for (size_t i = 0; i < host->inventory.channel_count; i++) {
        if (offer_holds(offer, &host->inventory.channels[i]))
            braid.strands[braid.count++].timeline =
                timeline_open(host, &host->inventory.channels[i]);
    }
    bool ok = braid.count ? follow(curve, &braid, offer->quantity, window, error)
                          : fail(error, "it has no channel in the recording");
    for (size_t i = 0; i < braid.count; i++) {
        if (ok)
            add_notes(&braid.strands[i], &braid.span, notes);
        timeline_close(&braid.strands[i].timeline);
    }
    free(braid.strands);
    if (!ok) {
        free(curve->points);
        *curve = (struct curve){0};
    }
    return ok;
}
