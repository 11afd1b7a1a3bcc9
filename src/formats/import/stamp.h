/* Times as logs write them: numbers, dates with times, and times of day. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"
#include "formats/import/cells.h"

#define DAY_NS (86400 * SECOND_NS)
/* A number of seconds above this is Unix time: no log lasts three years. */
#define LEAST_UNIX_NS (100000000 * SECOND_NS)

enum stamp_form {
    STAMP_NONE,
    STAMP_NUMBER,
    STAMP_DATE,
    STAMP_TIME_OF_DAY,
    STAMP_DATE_AND_TIME,
};

/* Reads one column's times, in their order. A zeroed struct is its start. */
struct stamps {
    int64_t
        unit_ns; /* of a number; 0 to tell from the first one's size. Days are a spreadsheet's */
    enum date_order dates;
    const char *trouble; /* why the last text, which was a time, could not be used */
    bool started;
    int64_t last_ns;

    /* The text around the last time's seconds, so that a minute is worked out once. */
    char before[48];
    char after[24];
    size_t before_length;
    int64_t minute_ns;
};

enum stamp_form stamp_form_of(const char *text);

/* The order that a date proves. `ambiguous` is set if it needs one, and proves none. */
enum date_order stamp_date_order(const char *text, bool *ambiguous);

/* Unix time if there is a date. Times of day count from the first one's midnight. */
bool stamps_read(struct stamps *stamps, struct cell cell, int64_t *time_ns);

/* A moment in local time, for messages. */
struct stamp_text {
    char text[48];
};
struct stamp_text stamp_text(int64_t time_ns);
