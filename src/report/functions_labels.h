/* Names that tell functions apart where there is room for nothing else. */
#pragma once

#include "report/functions.h"

/* Sets each one's label, and leaves them in order of name. Returns false if memory ran out. */
bool functions_label(struct function **items, size_t count);
