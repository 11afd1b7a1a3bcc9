/* The text summary's tables of counters and levels. */
#pragma once

#include <stdio.h>

#include "report/summary.h"

#define REGIONS_SHOWN 200

/* Returns false if memory ran out. */
bool metric_tables_print(FILE *stream, const struct summary *summary);

void metric_notes_print(FILE *stream, const struct summary *summary);
