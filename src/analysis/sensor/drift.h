/* Two clocks that run at different rates make a lag grow, which passes for a longer window. */
#pragma once

#include "analysis/sensor/trial.h"

/* By how much the delay moves from the first update to the last, or 0 if it does not clearly. */
double drift_of(struct trials *trials, const struct trial *best);
