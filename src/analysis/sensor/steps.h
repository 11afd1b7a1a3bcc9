/* Rise and fall times, from all steps of the load laid over each other. No model is fitted. */
#pragma once

#include "analysis/sensor/shape.h"

/*
 * The time from 10 to 90% of the way up, or down. The shape only says which steps start from rest.
 * Returns false if memory ran out.
 */
bool steps_overlay(struct estimate *time, bool rising, const struct updates *updates,
                   const struct wave *edges, const struct shape *shape);
