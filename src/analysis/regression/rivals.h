/* The other apertures that the rows do not rule out, and what each does to the terms. */
#pragma once

#include "analysis/regression/valleys.h"

/* Returns false if memory ran out. */
bool rivals_find(struct finding *finding, struct bench *bench, const struct trial *best,
                 const struct valleys *lags, const struct valleys *windows);
