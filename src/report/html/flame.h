/* The call paths that a page's flame graph draws. */
#pragma once

#include <jansson.h>

#include "report/functions.h"

/* Those with the most energy that fit in so many bytes of a page. NULL if memory ran out. */
json_t *flame_of(const struct functions *functions, size_t limit);
