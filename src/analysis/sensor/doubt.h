/* How far a fitted shape can be trusted. */
#pragma once

#include "analysis/sensor/trial.h"

/* Of one unknown, with the others free to make up for it. */
struct doubt {
    double variance; /* of the errors that bear on it, allowing for those that come in runs */
    double margin;   /* half of its 95% interval, if the model is linear in it */
    double support;  /* for a window or a time constant, how many updates it rests on */
};

struct doubt doubt_of(struct trials *trials, const struct trial *best, int unknown);

/* Whether the readings follow the wave by more than chance, or a slow drift, would give. */
bool doubt_is_overcome(struct trials *trials, const struct trial *best);

/* The term with its 95% interval: as far as it can move before the fit is clearly worse. */
struct estimate doubt_interval(const struct doubt *doubt, struct trials *trials,
                               const struct trial *best, enum term term);
