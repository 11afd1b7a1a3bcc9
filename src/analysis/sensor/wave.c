#include "analysis/sensor/wave.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"

/* Below this, a difference of two areas is mostly rounding. */
#define INSTANT 1e-6
/* After this many time constants, a filter has forgotten. */
#define FORGOTTEN 30
#define LEAD_STEPS 32

static bool add(struct wave *wave, double time, double level)
{
    struct knot *knot = ARRAY_ADD(wave->knots, wave->count);
    if (!knot)
        return false;
    *knot = (struct knot){time, level, 0, level};
    if (wave->count > 1)
        knot->area = knot[-1].area + knot[-1].level * (time - knot[-1].time);
    return true;
}

bool wave_of_bursts(struct wave *wave, const struct burst *bursts, size_t count)
{
    bool ok = add(wave, count ? ns_to_seconds(bursts->start_ns) - 1 : 0, 0);
    for (size_t i = 0; ok && i < count; i++)
        ok = add(wave, ns_to_seconds(bursts[i].start_ns), 1) &&
             add(wave, ns_to_seconds(bursts[i].end_ns), 0);
    return ok;
}

/* A power holds around its poll. A counter's step is spread over the time since its last. */
bool wave_of_polls(struct wave *wave, const struct polls *polls)
{
    const struct poll *last = NULL;
    for (const struct poll *poll = polls->items; poll < polls->items + polls->count; poll++) {
        if (isnan(poll->value) || (last && poll->value == last->value && polls->counter)) {
            last = isnan(poll->value) ? NULL : last;
            continue;
        }
        double time = ns_to_seconds(poll->time_ns);
        double before = last ? ns_to_seconds(last->time_ns) : time;
        if (!polls->counter && !add(wave, (before + time) / 2, poll->value))
            return false;
        if (polls->counter && last && time > before &&
            !add(wave, before, (poll->value - last->value) / (time - before)))
            return false;
        last = poll;
    }
    return true;
}

bool wave_of_means(struct wave *wave, const struct wave *fine, double step)
{
    double start = fine->knots->time;
    size_t count = (size_t)((fine->knots[fine->count - 1].time - start) / step) + 1;
    size_t hint = 0;
    /* What came before is best guessed from more than one noisy reading. */
    bool ok = add(wave, start - step, wave_mean(fine, start, start + LEAD_STEPS * step, &hint));
    for (size_t i = 0; ok && i < (count < fine->count ? count : fine->count); i++) {
        double time = start + (double)i * step;
        ok = count < fine->count ? add(wave, time, wave_mean(fine, time, time + step, &hint))
                                 : add(wave, fine->knots[i].time, fine->knots[i].level);
    }
    return ok;
}

static double smooth_at(const struct wave *wave, const struct knot *knot, double time)
{
    double age = time - knot->time;
    if (age < 0 || age >= FORGOTTEN * wave->tau)
        return knot->level;
    return knot->level + (knot->smooth - knot->level) * exp(-age / wave->tau);
}

void wave_set_tau(struct wave *wave, double tau)
{
    if (tau == wave->tau || !wave->count)
        return;
    wave->tau = tau;
    double step = -1;
    double decay = 0;
    for (struct knot *knot = wave->knots + 1; tau > 0 && knot < wave->knots + wave->count; knot++) {
        /* A meter's knots are evenly spaced, and there are many. */
        if (fabs(knot->time - knot[-1].time - step) > 1e-4 * step) {
            step = knot->time - knot[-1].time;
            decay = step < FORGOTTEN * tau ? exp(-step / tau) : 0;
        }
        knot->smooth = knot[-1].level + (knot[-1].smooth - knot[-1].level) * decay;
    }
}

size_t wave_find(const struct wave *wave, double time, size_t hint)
{
    const struct knot *knots = wave->knots;
    size_t low = knots[hint].time <= time ? hint : 0;
    size_t reach = 1;
    for (; low + reach < wave->count && knots[low + reach].time <= time; reach *= 2)
        low += reach;
    for (reach /= 2; reach; reach /= 2) {
        if (low + reach < wave->count && knots[low + reach].time <= time)
            low += reach;
    }
    return low;
}

/* The filter obeys tau y' = x - y, so the area under y is that under x, less tau y. */
static double area_at(const struct wave *wave, const struct knot *knot, double time)
{
    return knot->area + knot->level * (time - knot->time) - wave->tau * smooth_at(wave, knot, time);
}

double wave_mean(const struct wave *wave, double from, double to, size_t *hint)
{
    *hint = wave_find(wave, from, *hint);
    const struct knot *first = &wave->knots[*hint];
    if (to - from < INSTANT)
        return smooth_at(wave, first, from);
    const struct knot *last = &wave->knots[wave_find(wave, to, *hint)];
    return (area_at(wave, last, to) - area_at(wave, first, from)) / (to - from);
}

void wave_free(struct wave *wave)
{
    free(wave->knots);
    *wave = (struct wave){0};
}
