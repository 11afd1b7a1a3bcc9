#include "analysis/grid.h"

#include "analysis/quantile.h"
#include "base/number.h"

#define SAMPLE_MAX 1024
#define LINE_MIN 32
/* Across more unseen updates than this, their count may be off by one. */
#define SKIPS_MAX 64
#define GOLDEN 0.6180339887

struct line {
    double start; /* the time of the first change's update */
    double slope;
    double misfit; /* by how much it misses the polls in all; if negative, its room between them */
};

/* An update that is published late must not move the count of those after it. */
static void renumber(struct change *items, size_t count, double period, double poll)
{
    double earliness = 4 * poll > period ? 0.5 : 0.25;
    double tick = items->time;
    for (struct change *change = items + 1; change < items + count; change++) {
        double seen = greater((change->after + change->by) / 2, change->by - period / 2);
        int64_t steps = greater_ns(1, (int64_t)((seen - tick) / period + earliness));
        change->number = change[-1].number + steps;
        tick += (double)steps * period;
        tick += steps > SKIPS_MAX ? seen - tick : clamp(seen - tick, -poll / 2, poll / 2) / 8;
    }
}

/* The sum of the misses is least at the median of all the polls' times. */
static struct line line_with(const struct change *items, size_t count, double slope)
{
    double ends[2 * SAMPLE_MAX];
    size_t used = 0;
    double widths = 0;
    /* An odd stride keeps no time with a beat between polls and updates. */
    for (size_t i = 0; i < count; i += (count / SAMPLE_MAX + 1) | 1) {
        double along = slope * (double)(items[i].number - items->number);
        ends[used++] = items[i].after - along;
        ends[used++] = items[i].by - along;
        widths += items[i].by - items[i].after;
    }
    sort_values(ends, used);
    struct line line = {(ends[used / 2 - 1] + ends[used / 2]) / 2, slope, -widths / 2};
    for (size_t i = 0; i < used; i++)
        line.misfit += fabs(ends[i] - line.start) / 2;
    if (line.misfit < 1e-9)
        line.misfit = ends[used / 2 - 1] - ends[used / 2];
    return line;
}

static struct line best_line(const struct change *items, size_t count, double poll)
{
    const struct change *last = &items[count - 1];
    double steps = (double)(last->number - items->number);
    double low = (last->after - items->by - 4 * poll) / steps;
    double high = (last->by - items->after + 4 * poll) / steps;
    struct line left = line_with(items, count, high - GOLDEN * (high - low));
    struct line right = line_with(items, count, low + GOLDEN * (high - low));
    while ((high - low) * steps > poll / 1000) {
        if (left.misfit < right.misfit) {
            high = right.slope;
            right = left;
            left = line_with(items, count, high - GOLDEN * (high - low));
        } else {
            low = left.slope;
            left = right;
            right = line_with(items, count, low + GOLDEN * (high - low));
        }
    }
    return left;
}

/* Returns whether the line keeps to the polls. */
static bool place(struct change *items, size_t count, double poll, double tolerance)
{
    struct line line = best_line(items, count, poll);
    size_t misses = 0;
    for (struct change *change = items; change < items + count; change++) {
        change->time = line.start + line.slope * (double)(change->number - items->number);
        misses += change->time < change->after - tolerance || change->time > change->by + tolerance;
    }
    return 10 * misses <= count;
}

static size_t unbroken_length(const struct change *items, size_t most)
{
    size_t length = 1;
    while (length < most && items[length].number - items[length - 1].number <= SKIPS_MAX)
        length++;
    return length;
}

size_t grid_straighten(struct changes *changes)
{
    double poll = greater(changes->poll, 1e-6);
    double tolerance = poll / 10 + (estimate_is_known(changes->jitter) ? changes->jitter.value : 0);
    renumber(changes->items, changes->count, changes->period.value, poll);
    size_t lines = 0;
    size_t longest = changes->count;
    for (size_t i = 0, length; i < changes->count; i += length, lines++) {
        struct change *piece = &changes->items[i];
        size_t left = changes->count - i;
        length = unbroken_length(piece, left < longest + LINE_MIN ? left : longest);
        while (length >= CHANGES_MIN && !place(piece, length, poll, tolerance) &&
               length / 2 >= LINE_MIN)
            length /= 2;
        longest = 4 * (length + LINE_MIN);
    }
    return lines;
}
