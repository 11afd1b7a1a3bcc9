/*
 * The exact sum of the steps would have false peaks, wherever one channel rises a few microseconds
 * before another is seen to fall. So where samples change, the sum is a mean over a cell, half as
 * long as the shortest of them. Each sample still fills some cell, so a spike keeps its height.
 */
#include "report/html/total.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"

#define LEAST_CAPACITY 1024
#define BACKLOGS_MAX (1 << 21)

bool total_open(struct total *total, struct curve *curve, size_t channel_count)
{
    *total = (struct total){curve, calloc(channel_count, sizeof *total->backlogs)};
    total->count = total->backlogs ? channel_count : 0;
    return total->backlogs != NULL;
}

static int64_t half_ns(const struct stretch *stretch)
{
    return (stretch->end_ns - stretch->start_ns + 1) / 2;
}

static void add_cell(struct total *total, int64_t end_ns)
{
    struct stretch cell = {total->now_ns, end_ns};
    for (size_t i = 0; i < total->count; i++) {
        const struct stretch *item = &total->backlogs[i].items[total->backlogs[i].first];
        cell.value += item->value * (double)(lesser_ns(item->end_ns, end_ns) - cell.start_ns);
        cell.gap |= item->gap;
        if (item->end_ns < end_ns) {
            cell.value += item[1].value * (double)(end_ns - item->end_ns);
            cell.gap |= item[1].gap;
        }
    }
    cell.value /= (double)(end_ns - cell.start_ns);
    curve_add(total->curve, cell);
    total->now_ns = end_ns;
}

/* What the channels' current samples allow. */
struct outlook {
    struct stretch flat; /* their sum, until the first of them ends */
    int64_t cell_ns;
    int64_t reach_ns;   /* the middle of the first sample to follow, or a hole */
    int64_t horizon_ns; /* where a channel's next sample has yet to come */
};

static bool look_ahead(struct total *total, struct outlook *outlook)
{
    const int64_t now_ns = total->now_ns;
    struct outlook seen = {{now_ns, INT64_MAX}, INT64_MAX, INT64_MAX, INT64_MAX};
    const struct backlog *end = total->backlogs + total->count;
    for (struct backlog *backlog = total->backlogs; backlog < end; backlog++) {
        while (backlog->first < backlog->count && backlog->items[backlog->first].end_ns <= now_ns)
            backlog->first++;
        if (backlog->first == backlog->count)
            return false;
        const struct stretch *item = &backlog->items[backlog->first];
        int64_t reach_ns = item->end_ns;
        if (backlog->first + 1 == backlog->count)
            seen.horizon_ns = lesser_ns(seen.horizon_ns, reach_ns);
        else if (item[1].start_ns == reach_ns)
            reach_ns += half_ns(&item[1]);
        seen.flat.start_ns = greater_ns(seen.flat.start_ns, item->start_ns);
        seen.flat.end_ns = lesser_ns(seen.flat.end_ns, item->end_ns);
        seen.flat.value += item->value;
        seen.flat.gap |= item->gap;
        seen.cell_ns = lesser_ns(seen.cell_ns, half_ns(item));
        seen.reach_ns = lesser_ns(seen.reach_ns, reach_ns);
    }
    *outlook = seen;
    return true;
}

/* Goes on until a channel has to bring more. */
static void advance(struct total *total, bool closing)
{
    for (struct outlook next; look_ahead(total, &next);) {
        if (next.flat.start_ns > total->now_ns) {
            total->now_ns = next.flat.start_ns;
            continue;
        }
        if (next.flat.end_ns - total->now_ns > next.cell_ns / 2) {
            curve_add(total->curve, next.flat);
            total->now_ns = next.flat.end_ns;
        }
        int64_t end_ns = lesser_ns(next.reach_ns, total->now_ns + next.cell_ns);
        if (end_ns >= next.horizon_ns && !closing)
            return;
        if (end_ns > total->now_ns)
            add_cell(total, end_ns);
    }
}

static bool make_room(struct backlog *backlog, size_t most)
{
    if (backlog->first > backlog->count / 2) {
        backlog->count -= backlog->first;
        memmove(backlog->items, backlog->items + backlog->first,
                backlog->count * sizeof *backlog->items);
        backlog->first = 0;
        return true;
    }
    size_t capacity = 2 * backlog->capacity + LEAST_CAPACITY;
    struct stretch *items =
        capacity <= most ? reallocarray(backlog->items, capacity, sizeof *items) : NULL;
    if (items)
        *backlog = (struct backlog){items, backlog->first, backlog->count, capacity};
    return items != NULL;
}

/* Adds up as much as all channels have brought. */
static bool clear_backlog(struct total *total, struct backlog *backlog)
{
    if (total->failed)
        return false;
    advance(total, false);
    total->failed = !make_room(backlog, BACKLOGS_MAX / total->count + 4 * LEAST_CAPACITY);
    return !total->failed;
}

void total_add(struct total *total, size_t channel, const struct stretch *stretches, size_t count)
{
    struct backlog *backlog = &total->backlogs[channel];
    while (count > 0 && (backlog->count < backlog->capacity || clear_backlog(total, backlog))) {
        size_t room = backlog->capacity - backlog->count;
        size_t taken = count < room ? count : room;
        memcpy(backlog->items + backlog->count, stretches, taken * sizeof *stretches);
        backlog->count += taken;
        stretches += taken;
        count -= taken;
    }
}

void total_close(struct total *total)
{
    if (total->count > 0)
        advance(total, true);
    for (size_t i = 0; i < total->count; i++)
        free(total->backlogs[i].items);
    free(total->backlogs);
    *total = (struct total){0};
}
