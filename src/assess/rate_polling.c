/* Whether reading a counter changes what it counts. */
#include "assess/rate.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

/* Under one load, power drifts by up to this share anyway. */
#define DRIFT 0.05

static bool measure(struct polling *polling, const struct rating *rating, const struct stage *stage)
{
    const struct polls *polls = &rating->mechanism->polls;
    const struct poll *first = NULL;
    const struct poll *last = NULL;
    for (const struct poll *poll = polls->items; poll < polls->items + polls->count; poll++) {
        if (poll->time_ns < stage->start_ns || poll->time_ns > stage->end_ns)
            continue;
        if (isnan(poll->value))
            return false;
        first = first ? first : poll;
        last = poll;
    }
    double seconds = first ? ns_to_seconds(last->time_ns - first->time_ns) : 0;
    double step = rating->updates.step;
    if (!first || seconds < 4 * step)
        return false;
    double watts = (last->value - first->value) / seconds;
    /* Either end may be up to one update old. */
    double margin = watts * step / seconds + 2 * rating->fit.noise_watts * sqrt(step / seconds);
    *polling = (struct polling){seconds / (double)(last - first), estimate_around(watts, margin)};
    return true;
}

bool rate_polling(struct rating *rating, const struct survey *survey)
{
    const struct mechanism *mechanism = rating->mechanism;
    if (!mechanism->polls.counter || mechanism->imported || !rating->fit.follows)
        return true;
    for (const struct stage *stage = survey->stages; stage < survey->stages + survey->stage_count;
         stage++) {
        struct polling polling;
        if (stage->kind != STAGE_POLLING || 2 * stage->period_ns < mechanism->fastest_ns ||
            !measure(&polling, rating, stage))
            continue;
        struct polling *slot = ARRAY_ADD(rating->pollings, rating->polling_count);
        if (!slot)
            return false;
        *slot = polling;
    }
    for (size_t i = rating->polling_count; i-- > 1;) {
        const struct polling *fast = &rating->pollings[i - 1];
        const struct polling *slow = &rating->pollings[rating->polling_count - 1];
        double apart =
            greater(slow->watts.low - fast->watts.high, fast->watts.low - slow->watts.high);
        if (apart <= DRIFT * slow->watts.value)
            continue;
        rating->disturbed_below = fast[1].interval;
        notes_add(&rating->notes,
                  "under one load it counts %s when read every %s, and %s when read every %s; its "
                  "other figures were taken at the fastest rate",
                  quantity_text(fast->watts.value, IN_WATTS).text,
                  quantity_text(fast->interval, IN_SECONDS).text,
                  quantity_text(slow->watts.value, IN_WATTS).text,
                  quantity_text(slow->interval, IN_SECONDS).text);
        break;
    }
    return true;
}
