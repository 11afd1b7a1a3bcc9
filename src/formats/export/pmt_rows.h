/*
 * The rows of a PMT dump: the power of all channels at shared times. A row stands in the middle of
 * a sample, and at each edge of a gap. Its power is the mean over the time that is nearer to it
 * than to any other row, so the trapezoid rule gives the channel's energy.
 */
#pragma once

#include "formats/export/series.h"

/* A channel's samples, with unknown ones between them, so that they cover all time. */
struct pmt_reader {
    struct series series;
    struct series_sample sample;
    struct held_sample next;
    bool ended;
    double spare_joules; /* of samples too short for the dump's clock */
};

struct pmt_column {
    struct pmt_reader scout; /* runs ahead, to place the rows */
    struct pmt_reader reader;
    bool known; /* in the stretch that the scouts last passed */
    double watts;
};

struct pmt_rows {
    struct pmt_column *columns;
    size_t column_count;
    int64_t end_ns;
    int64_t usual_ns; /* the length of the fastest channel's samples */
    int64_t scouted_ns;
    int64_t middle_ns; /* a row that waits behind one at an edge, or -1 */
    int64_t next_ns;   /* the next row's time, or -1 */
    bool ended;
    int64_t read_ns;
};

/* The caller closes it on failure too. */
bool pmt_rows_open(struct pmt_rows *rows, struct export_job *job);
void pmt_rows_close(struct pmt_rows *rows);

/* Sets each column's watts, NAN if unknown. Returns false at the end. */
bool pmt_rows_next(struct pmt_rows *rows, int64_t *time_ns);
