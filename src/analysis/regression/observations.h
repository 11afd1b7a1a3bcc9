/*
 * A channel's readings as the rows of a regression: one for each update of the sensor. Of a long
 * recording it keeps a share, spread over all of it. In seconds from `origin_ns`.
 */
#pragma once

#include "analysis/poll.h"

/* Rows are kept, left out and summed in clumps of this many in a row. */
#define CLUMP 8

struct observation {
    double time;   /* of the update */
    double length; /* since the one before, for a counter; otherwise the usual step */
    double watts;
    uint64_t number;
    bool at_step; /* the power changes there for good, by more than it usually swings */
};

struct gap {
    double from;
    double to;
};

/* Zero it, and set the first group. */
struct observations {
    int64_t origin_ns;
    bool counter;

    struct observation *items;
    size_t count;
    double share; /* of the clumps, that is kept */
    double step;  /* the sensor's period, or else the usual time between rows */
    double poll;
    double hold;  /* for how long a value stands, if there are no lines */
    size_t lines; /* of the grid on which the updates lie; 0 if they keep to none that polls show */
    struct gap *gaps; /* with no rows; the last has no end */
    size_t gap_count;
    bool out_of_memory;

    uint64_t seen;
    bool has_seen;
    double seen_time; /* the end of the latest row, kept or not */
    bool fast; /* most polls show a new value, so they are not held for a search for the grid */
    struct polls polls;
    size_t changed;   /* of those */
    struct poll last; /* that was added */
    double changed_time;
};

/* A value of NAN breaks the series. Polls that go back in time are left out. */
void observations_add(struct observations *rows, int64_t asked_ns, int64_t time_ns, double value);
void observations_finish(struct observations *rows);
/* The time between these two that lies in gaps. */
double observations_unseen(const struct observations *rows, double from, double to);
void observations_free(struct observations *rows);

/* A row belongs to every share above this. Multiples of the golden ratio keep no time with a load.
 */
static inline double row_lot(uint64_t number)
{
    return (uint32_t)(number / CLUMP * 2654435769U) / 4294967296.0;
}
