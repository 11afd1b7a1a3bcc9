/* The markers of a PMT dump: M SECONDS [TAG] "TEXT". */
#pragma once

#include "formats/import/phases.h"

static inline bool marker_is(const struct line *line)
{
    const char *text = line->text;
    return text[0] == 'M' && (text[1] == ' ' || text[1] == '\t') &&
           ((text[2] >= '0' && text[2] <= '9') || text[2] == '-');
}

/* Adds it as a mark, at the time that it gives. `readable` says whether it had the form of one. */
bool marker_add(struct phases *markers, const struct line *line, struct lines *lines,
                bool *readable);

/* Turns each start and its end into a phase. The others stay marks. */
bool markers_pair(struct phases *markers, struct phases *phases, struct lines *lines);
