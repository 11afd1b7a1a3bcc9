#include "meter/usage.h"

#include <math.h>

#include "base/clock.h"
#include "base/number.h"
#include "sensor/sensor.h"

/* A counter and its power are said to disagree beyond this share, over this many updates. */
#define DISAGREEMENT 0.1
#define LEAST_CHECKED_PERIODS 10

static void explain_faults(const struct tally *tally, struct notes *notes)
{
    const uint32_t *faults = tally->faults;
    if (faults[FAULT_READ])
        notes_add(notes, "%u of its reads failed and were not used (%s)", faults[FAULT_READ],
                  sensor_error_text(tally->error));
    if (faults[FAULT_JUMP])
        notes_add(notes,
                  "the counter was reset or jumped as no real power can make it; %u of its steps "
                  "were not counted",
                  faults[FAULT_JUMP]);
    if (faults[FAULT_STUCK])
        notes_add(notes, "the counter was stuck%s",
                  tally->integrated_seconds > 0 ? "" : ": it stood still while time passed");
    if (faults[FAULT_WRAP])
        notes_add(notes, "a gap between readings was long enough to hide a wrap of the counter");
    if (faults[FAULT_SILENCE])
        notes_add(notes, "there was a gap in which the sensor gave no reading");
    if (tally->suspended_seconds > 0)
        notes_add(notes, "the machine was suspended: a gap of %.1f s, left out of time and energy",
                  tally->suspended_seconds);
    if (tally->unobserved_seconds > 0)
        notes_add(notes, "%.3g s went unobserved", tally->unobserved_seconds);
}

static void compare_with_power(const struct channel *channel, const struct tally *tally,
                               struct usage *usage)
{
    struct figure *figure = &usage->figure;
    if (tally->checked_seconds <= 0)
        return;
    double integrated = greater(figure->joules + tally->power_excess_joules, 0);
    usage->integrated_joules = integrated;
    double least = lesser(integrated, figure->joules);
    double most = greater(integrated, figure->joules);
    if (tally->checked_seconds < LEAST_CHECKED_PERIODS * ns_to_seconds(channel->period_ns) ||
        most - least <= DISAGREEMENT * most)
        return;
    notes_add(&usage->notes,
              "the counter (%.4g J) and integrated power (%.4g J) disagree; the figure is the "
              "counter's, and the range holds both",
              figure->joules, integrated);
    figure->low = lesser(figure->low, least);
    figure->high = greater(figure->high, most);
    figure->interval = INTERVAL_RANGE;
}

static void describe_method(const struct channel *channel, const struct tally *tally,
                            double observed_seconds, struct usage *usage)
{
    if (channel->estimated) {
        usage->method = METHOD_ESTIMATED;
        usage->figure.interval = INTERVAL_RANGE;
        usage->figure.low *= channel->low_factor;
        usage->figure.high *= channel->high_factor;
        return;
    }
    bool has_counter = channel->count_joules > 0;
    if (has_counter && tally->integrated_seconds <= 0)
        return;
    usage->figure.interval = INTERVAL_RANGE;
    if (!has_counter || tally->integrated_seconds > observed_seconds / 2)
        usage->method = METHOD_INTEGRATED;
    if (has_counter)
        notes_add(&usage->notes, "%.3g s were integrated from power readings instead",
                  tally->integrated_seconds);
    if (channel->window_ns > 0)
        notes_add(
            &usage->notes,
            "each power reading is an average over a window of %.3g s, which smears short bursts",
            ns_to_seconds(channel->window_ns));
}

struct usage usage_of(const struct channel *channel, const struct tally *tally, double seconds,
                      int64_t staleness_ns)
{
    return usage_with(channel, tally, seconds, staleness_ns, (struct notes){0});
}

struct usage usage_with(const struct channel *channel, const struct tally *tally, double seconds,
                        int64_t staleness_ns, struct notes notes)
{
    double observed_seconds = seconds - tally->unobserved_seconds;
    bool known = tally->updates > 0 || channel->estimated;
    struct usage usage = {
        .figure.joules = known ? tally->joules : NAN,
        .figure.low = tally->low,
        .figure.high = tally->high,
        .figure.watts = known && observed_seconds > 0 ? tally->joules / observed_seconds : NAN,
        .figure.complete = tally->gaps == 0,
        .integrated_joules = NAN,
        .notes = notes,
    };
    if (*channel->note)
        notes_add(&usage.notes, "%s", channel->note);
    explain_faults(tally, &usage.notes);
    describe_method(channel, tally, observed_seconds, &usage);
    if (known)
        compare_with_power(channel, tally, &usage);

    if (usage.method == METHOD_INTEGRATED)
        staleness_ns = greater_ns(channel->period_ns, channel->window_ns);
    usage.resolution_seconds = ns_to_seconds(staleness_ns);
    bool too_short = seconds < ns_to_seconds(staleness_ns);
    usage.figure.resolved = known && !too_short;
    if (too_short && !channel->estimated)
        notes_add(&usage.notes, "below the sensor's resolution of about %.2g s; go by the bounds",
                  ns_to_seconds(staleness_ns));
    else if (!known && usage.figure.complete)
        notes_add(&usage.notes, "the counter did not move: it is stuck, or the time was too short");
    else if (usage.method == METHOD_COUNTER && channel->period_ns == 0 && known &&
             tally->updates < LEAST_CHECKED_PERIODS)
        notes_add(
            &usage.notes,
            "the counter moved only a few times, and its period is not known; go by the bounds");
    if (!known && !too_short)
        usage.figure.complete = false;
    return usage;
}

struct figure figure_empty(void)
{
    return (struct figure){.joules = NAN,
                           .high = NAN,
                           .watts = NAN,
                           .complete = true,
                           .resolved = true,
                           .empty = true};
}

static double add_known(double sum, double part)
{
    if (isnan(part))
        return sum;
    return isnan(sum) ? part : sum + part;
}

void figure_add(struct figure *sum, const struct figure *part)
{
    /* While the sum is unknown, `resolved` is false only if an unknown part has been added. */
    bool left_out =
        isnan(sum->joules) ? !sum->resolved && !isnan(part->joules) : isnan(part->joules);
    sum->joules = add_known(sum->joules, part->joules);
    sum->watts = add_known(sum->watts, part->watts);
    sum->low += part->low;
    sum->high = sum->empty ? part->high : sum->high + part->high;
    sum->empty = false;
    sum->complete &= part->complete && !left_out;
    sum->resolved &= part->resolved;
    if (part->interval > sum->interval)
        sum->interval = part->interval;
}

const char *interval_name(enum interval interval)
{
    static const char *const names[] = {"bounds", "range", "confidence"};
    return names[interval];
}

const char *method_name(enum method method)
{
    static const char *const names[] = {"counter", "integrated", "estimated"};
    return names[method];
}
