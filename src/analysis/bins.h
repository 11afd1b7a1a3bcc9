/* A stretch of time in equal bins, each with the amount that fell into it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bin {
    double amount;
    double known_ns; /* the time that the amount covers */
};

struct grid {
    int64_t start_ns;
    int64_t width_ns;
    size_t count;
};

struct bins {
    struct grid grid;
    struct bin *items;
    size_t next; /* the bin in which the last step ended */
};

/* The last bin may reach a little past the end. */
struct grid grid_between(int64_t start_ns, int64_t end_ns, size_t count);

/* The owner frees `items`. */
bool bins_init(struct bins *bins, struct grid grid);

void bins_spread(struct bins *bins, int64_t start_ns, int64_t end_ns, double amount);

/* Spreads an amount evenly over a step of time. Steps come in order, and do not overlap. */
static inline void bins_add(struct bins *bins, int64_t start_ns, int64_t end_ns, double amount)
{
    int64_t from_ns = bins->grid.start_ns + (int64_t)bins->next * bins->grid.width_ns;
    if (start_ns < from_ns || end_ns > from_ns + bins->grid.width_ns) {
        bins_spread(bins, start_ns, end_ns, amount);
        return;
    }
    bins->items[bins->next].amount += amount;
    bins->items[bins->next].known_ns += (double)(end_ns - start_ns);
}

/* The amount per second in `count` bins; NAN unless that share of their time is known. */
double bins_rate(const struct bins *bins, size_t first, size_t count, double least_share);
