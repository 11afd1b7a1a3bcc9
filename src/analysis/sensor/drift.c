#include "analysis/sensor/drift.h"

#include "analysis/sensor/doubt.h"

/* Clocks differ by less. More is the load's doing, such as a fall that does not mirror the rise. */
#define RATE_MAX 1e-3
#define PART_MIN 50

struct part {
    double time;
    double delay;
    double margin;
};

static struct part fit_part(const struct trials *trials, const struct trial *best, size_t first,
                            size_t count)
{
    struct trials own = *trials;
    own.updates.items += first;
    own.updates.count = count;
    struct trial trial = trial_refine(&own, *best, trial_step(trials, &best->shape) / 2);
    trial.free_terms = 1U << LAG;
    return (struct part){own.updates.items[count / 2].time, shape_delay(&trial.shape),
                         doubt_of(&own, &trial, LAG).margin};
}

double drift_of(struct trials *trials, const struct trial *best)
{
    const struct updates *updates = &trials->updates;
    size_t third = updates->count / 3;
    double length = updates->items[updates->count - 1].time - updates->items->time;
    /* Less than this widens the window by under 5%. */
    double least = trial_step(trials, &best->shape);
    if (third < PART_MIN || RATE_MAX * length < least)
        return 0;
    struct part early = fit_part(trials, best, 0, third);
    struct part late = fit_part(trials, best, updates->count - third, third);
    double move = late.delay - early.delay;
    double drift = move / (late.time - early.time) * length;
    bool clear = fabs(move) > 3 * hypot(early.margin, late.margin);
    return clear && fabs(drift) > least && fabs(drift) < RATE_MAX * length ? drift : 0;
}
