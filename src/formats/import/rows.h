/* Reads a log's rows into series, and counts what it cannot use. */
#pragma once

#include "formats/import/phases.h"
#include "formats/import/series.h"

#define KEY_MAX 256

/* One column of one device. */
struct slot {
    struct series *series; /* NULL until it has a value */
    struct unit unit;      /* unknown if it holds neither power nor energy */
    size_t metric;         /* from 1, once it has a level */
    int64_t level_ns;
    bool missed; /* its last cell held no number */
    int64_t missed_ns;
};

/* The rows with the same cells in the columns of devices. A wide table has one. */
struct device {
    char key[KEY_MAX]; /* those cells, with a tab after each */
    size_t key_length;
    char label[KEY_MAX];
    int64_t row_count;
    int64_t stepped_ns;  /* the last row's time, in a log without times */
    struct slot slots[]; /* for each used column */
};

struct omission {
    size_t count;
    size_t first_line;
};

/* Zero it, and set `layout`. */
struct rows {
    struct layout *layout;
    struct series_set set;
    struct inventory inventory; /* the metrics */
    struct phases markers;
    struct phases phases; /* from a column */
    struct device *devices[LOG_CHANNELS_MAX];
    size_t device_count;
    size_t latest_device;
    size_t used[COLUMNS_MAX]; /* the columns of values, and then those of levels */
    size_t used_count;
    size_t value_count;
    size_t keys[COLUMNS_MAX];
    size_t key_count;

    size_t summary_column; /* where turbostat's row for the whole machine has a dash */
    bool first_is_summary; /* without such a column */
    size_t rows_since_header;

    size_t count;
    int64_t first_ns;
    struct stamps starts;

    bool in_phase;
    struct omission skipped;
    struct omission missing;
    struct cell cells[COLUMNS_MAX + 1];
};

/* The set's writer must be open. */
bool rows_read(struct rows *rows);
void rows_free(struct rows *rows);

/* The device of the row in `cells`, or NULL after an error. */
struct device *rows_find_device(struct rows *rows);

/* Whether the last line, which has no line end, seems to stop inside a cell that is needed. */
bool rows_is_cut_off(const struct rows *rows, size_t count);

void rows_find_summaries(struct rows *rows);
