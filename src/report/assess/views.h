/* An assessment in each format. These fail only if memory ran out. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "assess/assessment.h"

/* Errors in writing are left in the stream. */
bool assessment_write_text(FILE *stream, const struct assessment *assessment);
bool assessment_write_json(FILE *stream, const struct assessment *assessment);
bool assessment_write_html(FILE *stream, const struct assessment *assessment);

json_t *assessment_document(const struct assessment *assessment);
