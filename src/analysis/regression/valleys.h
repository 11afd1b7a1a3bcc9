/* Scans of the apertures, for all the places where the regions fit well. */
#pragma once

#include "analysis/regression/trial.h"

#define VALLEYS 8

/* The best places of a scan, and then the best of those that tell other stories. */
struct valleys {
    struct trial items[VALLEYS];
    size_t count;
};

bool trials_tell_alike(const struct bench *bench, const struct trial *a, const struct trial *b);

void valleys_add(const struct bench *bench, struct valleys *valleys, const struct trial *trial);

/* Windows are tried a factor of two apart, each with edges as blurred as that leaves them. */
struct trial valleys_best_window(struct bench *bench, struct aperture aperture);

/* Returns the best of them. */
struct trial valleys_of_lags(struct bench *bench, struct valleys *valleys,
                             struct aperture aperture);

/*
 * Under a load that repeats, a window that is longer by a cycle, or the rest of a cycle, draws the
 * same curve at another size. Returns the best of those and of the trial.
 */
struct trial valleys_of_windows(struct bench *bench, struct valleys *valleys, struct trial best);

/* A filter, and the terms of calls, can pass for each other. */
struct trial valleys_of_edges(struct bench *bench, struct valleys *valleys, struct trial best);

/* In a short run the polls leave the period open, and a wrong one hides the right lag. */
struct aperture valleys_best_drift(struct bench *bench, struct aperture start);
