/* Power over time: as it was sampled, and as slower sensors would have shown it. */
#pragma once

#include "base/number.h"
#include "report/html/trace.h"

#define WINDOW_COUNT 2

struct peak {
    double watts; /* -INFINITY before there is one */
    int64_t time_ns;
};

/* Means over equal times, from the start of each span. */
struct window {
    int64_t length_ns;
    struct trace *trace;
    struct peak peak; /* of those that were observed in full */

    /* The one that is being filled. */
    int64_t start_ns;
    int64_t known_ns;
    double nanojoules;
    int64_t gap_ns;
};

struct curve {
    struct trace *trace;
    struct peak peak;
    struct window windows[WINDOW_COUNT];
    struct piece recent;  /* what the trace and the windows have not yet got */
    int64_t next_edge_ns; /* of a window, or of the trace's cell */
    int64_t known_ns;
    int64_t known_steps;
    int64_t step_ns; /* the mean time between samples, once it is closed; 0 if there was none */
};

bool curve_open(struct curve *curve, struct store *store);
void curve_add_slowly(struct curve *curve, const struct stretch *stretch);

/* Nearly all samples of a long recording only go on with the recent ones. */
static inline void curve_add(struct curve *curve, struct stretch stretch)
{
    struct piece *recent = &curve->recent;
    if (stretch.start_ns != recent->end_ns || stretch.end_ns >= curve->next_edge_ns ||
        stretch.gap || stretch.value > curve->peak.watts) {
        curve_add_slowly(
            curve, &(struct stretch){stretch.start_ns, stretch.end_ns, stretch.value, stretch.gap});
        return;
    }
    recent->end_ns = stretch.end_ns;
    recent->integral += stretch.value * (double)(stretch.end_ns - stretch.start_ns);
    recent->least = lesser(recent->least, stretch.value);
    recent->most = greater(recent->most, stretch.value);
    curve->known_steps++;
}

/* Empties the windows that would show nothing new. `step_ns` is 0 to take its own. */
void curve_close(struct curve *curve, int64_t step_ns);
