/* The total's power over time, in a few lines of text. */
#pragma once

#include <stdio.h>

#include "report/summary.h"

/* Prints nothing for a run with too few readings to have a shape. */
void graph_print(FILE *stream, const struct summary *summary);

/* Whether the user's locale can show block characters. */
bool graph_has_blocks(void);
