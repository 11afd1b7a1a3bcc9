/* As much of a summary as a page has room for. A list that was cut ends with {"left_out": N}. */
#pragma once

#include <jansson.h>

#include "report/summary.h"

/* The JSON summary, with a `depth` for each region's `path`. Returns NULL if memory ran out. */
json_t *excerpt_of_summary(const struct summary *summary);

/* Takes over the item, which may be NULL. Returns false if memory ran out. */
bool excerpt_append(json_t *list, json_t *item);

/* Keeps the first `length` items at most. Returns false if memory ran out. */
bool excerpt_cut(json_t *list, size_t length);

/* Cuts the object's largest lists until it takes no more than `limit` bytes of a page. */
bool excerpt_fit(json_t *object, size_t limit);
