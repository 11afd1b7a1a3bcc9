/* The table of functions in the text summary. */
#pragma once

#include <stdio.h>

#include "report/summary.h"

/* Returns false if memory ran out. */
bool functions_text_print(FILE *stream, const struct summary *summary);
void functions_text_explain(FILE *stream, const struct summary *summary);
