/* The sum of one host's channels, whose samples need not coincide. */
#pragma once

#include "report/html/curve.h"

/* What one channel has brought, and the others have not yet reached. */
struct backlog {
    struct stretch *items;
    size_t first;
    size_t count;
    size_t capacity;
};

struct total {
    struct curve *curve;
    struct backlog *backlogs;
    size_t count;
    int64_t now_ns;
    bool failed; /* the channels were too far apart to hold in memory */
};

bool total_open(struct total *total, struct curve *curve, size_t channel_count);

void total_add(struct total *total, size_t channel, const struct stretch *stretches, size_t count);

/* Adds up what is left, and frees the backlogs. A zeroed struct may be closed too. */
void total_close(struct total *total);
