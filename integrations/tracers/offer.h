/* The metrics that a host's channels give, and their names. */
#pragma once

#include "meter/meter.h"

#define TOTAL "total"

enum quantity {
    QUANTITY_POWER,
    QUANTITY_ENERGY,
    QUANTITY_COUNT,
};

struct offer {
    char source[CHANNEL_NAME_MAX]; /* a channel's name, or TOTAL */
    enum quantity quantity;
    char name[CHANNEL_NAME_MAX + 24]; /* cpu0/power, or total/energy (estimated) */
    char description[512];
};

/* A zeroed struct is empty. The owner frees the items. */
struct offers {
    struct offer *items;
    size_t count;
};

/* Both return false if memory ran out. */
bool offers_add_meter(struct offers *offers, const struct meter *meter);

/* Adds nothing if only a meter can tell what the pattern stands for. */
bool offers_add_presumed(struct offers *offers, const char *pattern);

bool offer_matches(const struct offer *offer, const char *pattern);
bool offer_holds(const struct offer *offer, const struct channel *channel);
const char *offer_unit(const struct offer *offer);

/* Whether it is a device of the host that the total lacks, as this process is not to use it. */
bool channel_is_withheld(const struct channel *channel);
