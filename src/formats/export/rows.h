/*
 * Puts a host's acts on rows. A thread has its own, in its process's group. Tasks, and threads past
 * a limit, borrow a row for as long as they are in a region.
 */
#pragma once

#include "formats/export/trace.h"

#define OWN_ROWS_MAX 1024
#define NO_ROW SIZE_MAX

/* Zero it, and set the first three. */
struct rows {
    struct export_job *job;
    const struct trace_format *format;
    void *context;

    void *groups;
    size_t group_count;
    void *seats;
    size_t row_count;
    size_t left_out; /* regions and marks that found no row */
};

size_t rows_place(struct rows *rows, const struct act *act);
void trace_rows_free(struct rows *rows);
