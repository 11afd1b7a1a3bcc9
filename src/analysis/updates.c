#include "analysis/updates.h"

#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

/* A value that stands for longer adds nothing to know, and the grid's phase is lost by then. */
#define HELD_MAX 1000

struct lister {
    struct updates *updates;
    double from;
    double to;
    bool failed;
};

static void add(struct lister *lister, struct update update)
{
    if (update.time - update.extra < lister->from || update.time > lister->to)
        return;
    struct update *slot = ARRAY_ADD(lister->updates->items, lister->updates->count);
    if (slot)
        *slot = update;
    lister->failed |= !slot;
}

static void list_steps(struct lister *lister, const struct changes *changes)
{
    double period = changes->period.value;
    for (size_t i = 1; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        double length = change->time - change[-1].time;
        double skipped = (double)(change->number - change[-1].number - 1) * period;
        if (!change->first && length > 0)
            add(lister, (struct update){change->time, (change->value - change->before) / length,
                                        isnan(period) ? length : skipped});
    }
}

/* An update that repeats the value shows as no change, and counts if a poll came after it. */
static void list_values(struct lister *lister, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        int64_t steps = change->first ? 0 : change->number - change[-1].number;
        for (int64_t step = 1; step < lesser_ns(steps, HELD_MAX); step++) {
            double time =
                change[-1].time + (change->time - change[-1].time) * (double)step / (double)steps;
            if (time <= change->after)
                add(lister, (struct update){time, change->before});
        }
        add(lister, (struct update){change->time, change->value});
    }
}

static void list_polls(struct lister *lister, const struct polls *polls)
{
    for (const struct poll *poll = polls->items; poll < polls->items + polls->count; poll++) {
        int64_t time_ns = poll->asked_ns + (poll->time_ns - poll->asked_ns) / 2;
        if (!isnan(poll->value))
            add(lister, (struct update){ns_to_seconds(time_ns), poll->value});
    }
}

bool updates_list(struct updates *updates, const struct polls *polls, const struct changes *changes,
                  struct burst within)
{
    struct lister lister = {updates, ns_to_seconds(within.start_ns), ns_to_seconds(within.end_ns)};
    updates->step = changes->period.value;
    if (estimate_is_known(changes->period))
        updates->blur = lesser(1.25 * changes->poll, sqrt(12) * changes->jitter.high);
    if (polls->counter)
        list_steps(&lister, changes);
    else if (estimate_is_known(changes->period))
        list_values(&lister, changes);
    else
        list_polls(&lister, polls);
    if (isnan(updates->step) && updates->count > 1)
        updates->step = (updates->items[updates->count - 1].time - updates->items->time) /
                        (double)(updates->count - 1);
    /* Without a period, a poll sees a value of unknown age. */
    updates->slip =
        estimate_is_known(changes->period) ? changes->play : greater(updates->step, changes->hold);
    return !lister.failed;
}

void updates_drop(struct updates *updates, double from, double to)
{
    size_t first = updates_find(updates, from);
    size_t last = updates_find(updates, to);
    if (last <= first)
        return;
    memmove(updates->items + first, updates->items + last,
            (updates->count - last) * sizeof *updates->items);
    updates->count -= last - first;
}

size_t updates_find(const struct updates *updates, double time)
{
    size_t low = 0;
    for (size_t high = updates->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (updates->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
