/* What one host can and cannot read, and which of its channels add up to its total. */
#pragma once

#include <stddef.h>

#include "sensor/channel.h"
#include "sensor/metric.h"

/* A zeroed struct is empty. */
struct inventory {
    struct channel *channels;
    size_t channel_count;
    struct unavailable *unavailable;
    size_t unavailable_count;
    struct metric *metrics;
    size_t metric_count;
    bool named; /* the user chose the sensors */
};

/* Sets of components, with one bit for each. */
struct coverage {
    unsigned covers;
    unsigned missing;
    bool estimated;
};

/* Returns false if memory ran out. */
bool inventory_add_unavailable(struct inventory *inventory, const struct unavailable *entry);

/* The same, unless an entry gives that reason already. */
bool inventory_add_new_unavailable(struct inventory *inventory, const struct unavailable *entry);

/* The channel that has what this one measures already, or NULL. */
const struct channel *inventory_find_repeated(const struct inventory *inventory,
                                              const struct channel *channel);

/* Keeps an unmatched channel from passing for all the devices that unreadable counters hold. */
void inventory_uncover(struct inventory *inventory);

/* Sets `in_total` so that nothing counts twice. */
struct coverage inventory_choose_total(struct inventory *inventory);

/* Whether the user should be told of this sensor beside the total. */
bool coverage_is_limited_by(struct coverage coverage, const struct unavailable *entry);

/* Names a set of components: "cpu, dram". */
void components_text(unsigned components, char *text, size_t size);

/* What stands beside a total: "measured: gpu; MISSING: cpu". */
void coverage_text(struct coverage coverage, char *text, size_t size);

void inventory_free(struct inventory *inventory);
