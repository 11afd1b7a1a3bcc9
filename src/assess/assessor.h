/* The part of `joules assess` that drives a load and does the sums. It is a module, for libm. */
#pragma once

#include "assess/assessment.h"
#include "base/error.h"

struct plan {
    const char *device;  /* or NULL */
    const char *sensors; /* or NULL */
    int64_t duration_ns;
    bool stretch; /* in virtual time, it may take as long as a slow sensor needs */

    /* Is told of the mechanisms before the load starts, and may refuse them. */
    bool (*check)(void *context, struct survey *survey, struct error *error);
    /* Is called often, and not in virtual time. */
    void (*progress)(void *context, const char *stage, int64_t left_ns);
    void *context;
};

struct assessor {
    /* The caller frees the survey, or the assessment, on failure too. */
    bool (*conduct)(struct survey *survey, const struct plan *plan, struct error *error);
    /* `max_lag_ns` is 0 for the default. It succeeds even if nothing could be rated. */
    bool (*judge)(struct assessment *assessment, const struct survey *survey, int64_t max_lag_ns,
                  struct error *error);
};

bool conduct(struct survey *survey, const struct plan *plan, struct error *error);
bool judge(struct assessment *assessment, const struct survey *survey, int64_t max_lag_ns,
           struct error *error);
