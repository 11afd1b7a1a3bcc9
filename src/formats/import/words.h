/* What the words in a column's title say: its unit, and what it measures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "sensor/channel.h"

enum quantity {
    QUANTITY_UNKNOWN,
    QUANTITY_POWER,
    QUANTITY_ENERGY,
    QUANTITY_TIME,
    QUANTITY_OTHER,
};

struct unit {
    enum quantity quantity;
    double scale; /* to watts, joules or seconds */
};

/* A title in lower case, with one space before, between and after its words and numbers. */
struct words {
    char text[320];
};

struct words words_of(const char *title);

/* Whether it has one of the list's words, which have spaces between them. */
bool words_have(const struct words *words, const char *list);

/* Whether it has no others. */
bool words_are(const struct words *words, const char *list);

/* Whether it is of a limit, an extreme or some other figure in watts that is no power in use. */
bool words_deny_power(const struct words *words);

/* `part` is set for what lies inside the component. COMPONENT_METER if nothing is known. */
enum component words_component(const struct words *words, bool *part);

/* Appends what tells one device from another, and not how it was read. */
void words_append_device(const struct words *words, bool numbers_only, char *device, size_t size);

struct unit unit_named(const char *text, size_t length);

/* The unit in a title. `name_length` is that of the title without it. */
struct unit unit_in_title(const char *title, size_t *name_length);
