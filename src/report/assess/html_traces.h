/* An assessment's load and readings over time, as a page holds them. */
#pragma once

#include <jansson.h>

#include "assess/assessment.h"

/*
 * Adds `timeline` to the page's data, with traces of no more than `limit` bytes in all, for the
 * ratings that `channels` and `unrated` still list. Returns false if memory ran out.
 */
bool html_add_timeline(json_t *data, const struct assessment *assessment, size_t limit);

/* The stages, with their times on that timeline. Returns NULL if memory ran out. */
json_t *html_stages(const struct survey *survey);
