/* What the samples of a recording missed. */
#pragma once

#include "report/functions.h"

void functions_explain_gaps(const struct functions *functions, struct summary *summary);
