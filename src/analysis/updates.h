/* A sensor's readings as a model sees them: one power for each update. In seconds and watts. */
#pragma once

#include "analysis/changes.h"

struct update {
    double time;
    double watts;
    double extra; /* time that a counter's step covers beyond one update's */
};

/* In order of time. A zeroed struct is empty. */
struct updates {
    struct update *items;
    size_t count;
    double step; /* the period, or else the usual time between them */
    double slip; /* by how much all their times may be off together */
    double blur; /* the width of a range that each one's true time may be anywhere in */
};

/* Those within a time. Without a period, each poll stands for one. False if memory ran out. */
bool updates_list(struct updates *updates, const struct polls *polls, const struct changes *changes,
                  struct burst within);

/* Leaves out those between two times. */
void updates_drop(struct updates *updates, double from, double to);

/* The index of the first at or after the time, or the count. */
size_t updates_find(const struct updates *updates, double time);
