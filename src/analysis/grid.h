/* Dates a sensor's updates to a small part of the time between polls. */
#pragma once

#include "analysis/changes.h"

/*
 * Moves the changes onto straight lines that pass between the polls around them, each as long as
 * the sensor keeps time. Their period must be known. Returns the number of lines.
 */
size_t grid_straighten(struct changes *changes);
