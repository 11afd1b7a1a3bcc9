/* A channel's timeline as users get it: cut to the spans, with the energy of the summary. */
#pragma once

#include "recording/timeline.h"

/* What one channel shows between two of its updates, as far as that lies in a span. */
struct step {
    size_t span;
    int64_t start_ns; /* on the host's clock */
    int64_t end_ns;
    double start_seconds; /* from the start of the span */
    double end_seconds;
    double joules; /* NAN if unknown. A span's steps add up to its figure. */
    double watts;
    double last_watts; /* the reading at its end; NAN if its energy is a counter's */
    bool complete;
};

/* Whether a step of this channel counts in full in the span in which it was seen. */
static inline bool timeline_is_prompt(const struct timeline *timeline)
{
    return timeline->channel->period_ns < COARSE_PERIOD_NS &&
           timeline->retiming.kind == RETIMING_NONE;
}

/* Returns false if the segment has nothing in the span. */
bool step_of(const struct segment *segment, const struct span *span, bool prompt,
             struct step *step);
