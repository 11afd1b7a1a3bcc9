/* A trace as text, at a few bytes a piece. trace.js reads it. */
#pragma once

#include <jansson.h>

#include "report/html/trace.h"

size_t packed_size(const struct trace *trace);

/* Returns NULL if memory ran out. */
json_t *pack_trace(const struct trace *trace);
