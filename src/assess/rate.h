/* Rates one mechanism of a survey. */
#pragma once

#include "assess/assessment.h"

/* What all mechanisms are held against. */
struct yardstick {
    const struct survey *survey;
    int64_t max_lag_ns;           /* 0 to go by each one's period */
    struct wave edges;            /* empty if the load is not known */
    struct wave reference;        /* empty if there is none */
    const struct rating *referee; /* the reference's own rating, once it is made */
    int64_t offset_ns;            /* by which its clock is ahead; `reference` is without it */
};

/* The rating must be zeroed but for its mechanism. Returns false if memory ran out. */
bool rate(struct rating *rating, struct yardstick *yardstick);

/* The steps of that, for a rating whose fit follows `wave`. */
bool rate_behaviour(struct rating *rating, const struct yardstick *yardstick,
                    const struct wave *wave);
bool rate_polling(struct rating *rating, const struct survey *survey);
void rate_in_words(struct rating *rating, const struct survey *survey);

/* Why the reference says nothing of this mechanism, or else NULL, and then the next three apply. */
const char *why_uncalibrated(const struct mechanism *own, const struct yardstick *yardstick);
void drop_unreferenced(struct rating *rating, const struct yardstick *yardstick);
void rate_calibration(struct rating *rating, const struct yardstick *yardstick);
bool rate_energy(struct rating *rating, const struct yardstick *yardstick, struct burst within);

/* This trait and all after it. */
void leave_unknown(struct rating *rating, enum trait first, const char *why);
