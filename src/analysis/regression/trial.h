/* How well the regions explain some rows through one aperture, and moves that improve on that. */
#pragma once

#include "analysis/regression/search.h"

#define SIGNATURE 8
#define TRIALS_WANTED 2000

struct trial {
    struct aperture aperture;
    double cost;              /* the squares, with penalties */
    double powers[SIGNATURE]; /* of the first columns */
};

struct bench {
    const struct design *design;
    const struct premise *premise;
    struct selection selection;
    struct sums sums;
    struct solution solution; /* of the latest trial */
    double weights[TERMS_MAX];
    double fine;      /* a step that passes over no region's edge unseen */
    double allowance; /* of trials */
    double most_drift;
    bool without_calls; /* for now */
};

enum direction {
    ALONG_LAG,
    ALONG_START, /* of the window */
    ALONG_END,
    ALONG_DRIFT,
    ALONG_BLUR,
    ALONG_TAU,
    DIRECTION_COUNT,
};

struct trial bench_trial(struct bench *bench, struct aperture aperture);

/* Within the premise's limits. */
struct aperture aperture_moved(const struct bench *bench, struct aperture aperture,
                               enum direction direction, double seconds);

/* Whether the trial's value in that direction came from the rows, and not from the premise. */
bool trial_is_free(const struct bench *bench, const struct trial *trial, enum direction direction);

/* Goes downhill, in steps from this one down. */
void trial_descend(struct bench *bench, struct trial *trial, enum direction direction, double step);

/* Tries all directions widely, and goes to the best that it finds. */
void trial_polish(struct bench *bench, struct trial *trial);

/*
 * The best near the trial with a filter in place of its calls' terms, and with the premise's edges.
 * Each costs INFINITY if the trial has nothing to replace.
 */
struct trial trial_with_filter(struct bench *bench, const struct trial *trial);
struct trial trial_with_plain_edges(struct bench *bench, const struct trial *trial);

/* Or again, with other groups. Returns false if memory ran out. */
bool bench_open(struct bench *bench, size_t groups);

/* Whether it can afford too few trials for a thorough search. */
bool bench_is_pressed(const struct bench *bench);

/* Goes downhill along the lag and both edges of the window. */
void trial_settle(struct bench *bench, struct trial *trial, double step);
