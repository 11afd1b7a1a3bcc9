/* What a reference meter adds to a rating: gain, offset and energy error. */
#include <string.h>

#include "assess/rate.h"
#include "base/clock.h"
#include "base/number.h"

/* In updates: a longer time between two readings is a gap. */
#define GAP_STEPS 3
/* Before it is fitted, a sensor is taken to remember this many updates. */
#define MEMORY_STEPS 10

static bool is_from_nvml(const struct channel *channel)
{
    return strcmp(channel->sensor, "nvml") == 0 || strcmp(channel->sensor, "nvidia-smi") == 0;
}

const char *why_uncalibrated(const struct mechanism *own, const struct yardstick *yardstick)
{
    const struct mechanism *reference = yardstick->survey->reference;
    if (!reference)
        return "not calibrated: that takes a reference meter";
    if (own == reference)
        return "it is the reference";
    if ((is_from_nvml(&own->channel) && is_from_nvml(&reference->channel)) ||
        (!own->imported && !reference->imported &&
         strcmp(own->channel.sensor, reference->channel.sensor) == 0 &&
         strcmp(own->channel.id, reference->channel.id) == 0))
        return "not calibrated: two readings of one sensor are no reference for each other";
    return NULL;
}

/* A reference that is too slow to draw the wave still gives its two levels. */
static void compare_levels(struct rating *rating, const struct rating *referee)
{
    const struct fit *own = &rating->fit;
    const struct fit *other = &referee->fit;
    if (!other->follows) {
        leave_unknown(rating, TRAIT_GAIN, "the reference does not follow the load");
        return;
    }
    double gain = own->gain.value / other->gain.value;
    double margin = gain * hypot(own->gain.high / own->gain.value - 1,
                                 other->gain.high / other->gain.value - 1);
    double rests = hypot(own->offset.high - own->offset.value,
                         gain * (other->offset.high - other->offset.value));
    rating->traits[TRAIT_GAIN] = estimate_around(gain, margin);
    rating->traits[TRAIT_OFFSET] = estimate_around(own->offset.value - gain * other->offset.value,
                                                   rests + margin * fabs(other->offset.value));
}

/* Any of the fit's errors may be the reference's, and those would flatten the line. */
static void take_line(struct rating *rating)
{
    const struct fit *fit = &rating->fit;
    double flattened = 1 / fit->explained - 1;
    double middle_watts = (rating->traits[TRAIT_LOW].value + rating->traits[TRAIT_HIGH].value) / 2;
    rating->traits[TRAIT_GAIN] = fit->gain;
    rating->traits[TRAIT_GAIN].high += flattened * fit->gain.value;
    rating->traits[TRAIT_OFFSET] = fit->offset;
    rating->traits[TRAIT_OFFSET].low -= flattened * (middle_watts - fit->offset.value);
}

void rate_calibration(struct rating *rating, const struct yardstick *yardstick)
{
    if (rating->traced)
        take_line(rating);
    else
        compare_levels(rating, yardstick->referee);
}

/* Goes through the gaps of a series, on the survey's clock. */
struct gaps {
    const struct polls *polls;
    int64_t offset_ns;
    int64_t step_ns;
    size_t next;
    struct burst gap; /* at INT64_MAX after the last */
};

/* A counter that stands still tells no more than one that is not read. */
static void next_gap(struct gaps *gaps)
{
    const struct polls *polls = gaps->polls;
    const struct poll *first = &polls->items[gaps->next];
    bool broken = false;
    while (++gaps->next < polls->count) {
        const struct poll *last = &polls->items[gaps->next];
        bool stale = isnan(last->value) || (polls->counter && last->value == first->value);
        broken |= isnan(last->value);
        if (stale && gaps->next + 1 < polls->count)
            continue;
        gaps->gap =
            (struct burst){first->time_ns - gaps->offset_ns, last->time_ns - gaps->offset_ns};
        if (broken || last->time_ns - first->time_ns > GAP_STEPS * gaps->step_ns)
            return;
        first = last;
    }
    gaps->next = polls->count - 1;
    gaps->gap = (struct burst){INT64_MAX, INT64_MAX};
}

static struct gaps gaps_of(const struct polls *polls, int64_t offset_ns, double step)
{
    struct gaps gaps = {polls, offset_ns, nearest(step * SECOND_NS)};
    next_gap(&gaps);
    return gaps;
}

static struct gaps reference_gaps(const struct rating *rating, const struct yardstick *yardstick)
{
    return gaps_of(&yardstick->survey->reference->polls, yardstick->offset_ns,
                   fmax(rating->updates.step / 2, yardstick->referee->updates.step));
}

void drop_unreferenced(struct rating *rating, const struct yardstick *yardstick)
{
    double step = rating->updates.step;
    for (struct gaps gaps = reference_gaps(rating, yardstick); gaps.gap.start_ns < INT64_MAX;
         next_gap(&gaps))
        updates_drop(&rating->updates, ns_to_seconds(gaps.gap.start_ns) - step,
                     ns_to_seconds(gaps.gap.end_ns) + MEMORY_STEPS * step);
}

bool rate_energy(struct rating *rating, const struct yardstick *yardstick, struct burst within)
{
    const struct polls *polls = &rating->mechanism->polls;
    const struct survey *survey = yardstick->survey;
    struct wave own = {0};
    bool ok = wave_of_polls(&own, polls);
    if (survey->burst_count)
        within.start_ns = greater_ns(within.start_ns, survey->bursts->start_ns);
    within.start_ns = greater_ns(within.start_ns, polls->items->time_ns);
    within.end_ns = lesser_ns(within.end_ns, polls->items[polls->count - 1].time_ns);
    struct gaps gaps[] = {gaps_of(polls, 0, rating->updates.step),
                          reference_gaps(rating, yardstick)};
    const struct wave *waves[] = {&own, &yardstick->reference};
    double joules[2] = {0};
    size_t hints[2] = {0};
    double left_out = 0;
    for (int64_t now_ns = within.start_ns; ok && own.count && now_ns < within.end_ns;) {
        struct gaps *first = &gaps[gaps[1].gap.start_ns < gaps[0].gap.start_ns];
        int64_t stop_ns = lesser_ns(greater_ns(first->gap.start_ns, now_ns), within.end_ns);
        double from = ns_to_seconds(now_ns);
        double to = ns_to_seconds(stop_ns);
        for (int i = 0; i < 2; i++)
            joules[i] += (to - from) * wave_mean(waves[i], from, to, &hints[i]);
        now_ns = lesser_ns(greater_ns(first->gap.end_ns, stop_ns), within.end_ns);
        left_out += ns_to_seconds(now_ns - stop_ns);
        next_gap(first);
    }
    wave_free(&own);
    if (joules[1] > 0)
        rating->traits[TRAIT_ENERGY_ERROR] = estimate_observed(joules[0] / joules[1] - 1);
    if (left_out > 0)
        notes_add(&rating->notes, "gaps of %s, in it or in the reference, are not compared",
                  quantity_text(left_out, IN_SECONDS).text);
    return ok;
}
