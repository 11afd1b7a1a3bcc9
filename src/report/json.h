/* Makes documents of Jansson's values. */
#pragma once

#include <stdio.h>

#include "report/document.h"

extern const struct maker json_maker;

/* Takes over the document. Returns false if that is NULL. */
struct json_t;
bool json_write(struct json_t *root, FILE *stream);
