#include "analysis/bins.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/number.h"

struct grid grid_between(int64_t start_ns, int64_t end_ns, size_t count)
{
    int64_t width_ns = (end_ns - start_ns + (int64_t)count - 1) / (int64_t)count;
    return (struct grid){start_ns, greater_ns(width_ns, 1), count};
}

bool bins_init(struct bins *bins, struct grid grid)
{
    *bins = (struct bins){grid, calloc(grid.count, sizeof *bins->items)};
    return bins->items != NULL;
}

void bins_spread(struct bins *bins, int64_t start_ns, int64_t end_ns, double amount)
{
    const struct grid *grid = &bins->grid;
    for (size_t i = bins->next; i < grid->count; i++) {
        int64_t from_ns = grid->start_ns + (int64_t)i * grid->width_ns;
        int64_t to_ns = from_ns + grid->width_ns;
        int64_t overlap_ns = lesser_ns(end_ns, to_ns) - greater_ns(start_ns, from_ns);
        if (overlap_ns > 0) {
            bins->items[i].amount += amount * (double)overlap_ns / (double)(end_ns - start_ns);
            bins->items[i].known_ns += (double)overlap_ns;
        }
        bins->next = i;
        if (end_ns <= to_ns)
            return;
    }
}

double bins_rate(const struct bins *bins, size_t first, size_t count, double least_share)
{
    struct bin sum = {0};
    for (size_t i = first; i < first + count; i++) {
        sum.amount += bins->items[i].amount;
        sum.known_ns += bins->items[i].known_ns;
    }
    bool known = sum.known_ns > 0 &&
                 sum.known_ns >= least_share * (double)count * (double)bins->grid.width_ns;
    return known ? sum.amount / sum.known_ns * SECOND_NS : NAN;
}
