/* When a sensor's value changed, and the grid of updates that those times lie on. In seconds. */
#pragma once

#include "analysis/estimate.h"
#include "analysis/poll.h"

/* No period is told from fewer. */
#define CHANGES_MIN 10

struct change {
    double after; /* it happened between these two */
    double by;
    double time; /* the best guess */
    double value;
    double before;  /* the value that it replaced */
    int64_t number; /* of its update, if the period is known */
    bool first;     /* since the start, or a break */
    bool at_once;   /* the poll before showed a change too */
};

/* A zeroed struct is empty. */
struct changes {
    struct change *items;
    size_t count;
    double poll; /* the usual time between polls */
    double hold; /* and the time for which a value usually stands */
    double play; /* by how much all times may be off together, as when polls keep time with them */
    struct estimate period;
    struct estimate jitter; /* the standard deviation of an update's time */
};

/* Returns false if memory ran out. The caller frees `items` either way. */
bool changes_find(struct changes *changes, const struct polls *polls);
