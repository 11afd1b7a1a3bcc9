/* One file's NVTX ranges and parallel regions, in order of time, as they were recorded. */
#pragma once

#include "recording/reader.h"
#include "region/collector.h"

struct range_source {
    const struct part *part;
    struct cursor cursor;
    struct scanner payload;
    struct event event; /* a begin, an end without a name, a mark, or an exit */
    uint64_t key;       /* of a begin or an end */
    char mark[EVENT_TEXT_MAX + 1];
};

struct range_source range_source_open(const struct part *part);
void range_source_close(struct range_source *source);

/* The event lasts until the next call, and a name as long as the recording. */
enum chunk_status range_source_next(struct range_source *source, const struct event **event,
                                    struct error *error);
