/* The regions in the text summary. */
#pragma once

#include <stdio.h>

#include "report/summary.h"

/* Returns false if memory ran out. */
bool region_text_print(FILE *stream, const struct summary *summary);

/* What the table's words mean. */
void region_text_explain(FILE *stream, const struct summary *summary);
