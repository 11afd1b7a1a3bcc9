/* Opens a recording: checks every file in it, and loads all but the samples and events. */
#pragma once

#include "base/text.h"
#include "meter/inventory.h"
#include "recording/cursor.h"
#include "recording/injected.h"

#define RUNS_MAX 10000

/* What one writer wrote. */
struct part {
    char *path;
    int descriptor;
    int64_t end; /* of its last whole chunk */
    struct signposts signposts;
    struct header header;
    char **command;
    size_t command_count;
    struct inventory inventory;
    struct injected injected;
    struct span *spans; /* by number; one that is absent has no start */
    size_t span_count;
    struct clock_record clock; /* the last */
    int64_t start_ns;          /* of its first span */
    int64_t end_ns;            /* of its last */
    int64_t axis_ns;           /* added to its times, it puts them on the recording's axis */
};

/* A zeroed struct is empty. Parts are sorted by host, and then by start. */
struct recording {
    struct part *parts;
    size_t count;
    struct notes empty_files; /* whose writers were stopped before they had measured anything */

    /* One axis for all hosts, from 0 at the first span's start. Their wall clocks align them. */
    int64_t length_ns;
    int64_t start_unix_ns; /* 0 if it is not known; the hosts then start together */
};

/* `path` is the directory, or one file of it. The caller closes the recording on failure too. */
bool recording_open(struct recording *recording, const char *path, struct error *error);

/* The same for a file that is open already. The descriptor stays the caller's. */
bool recording_open_descriptor(struct recording *recording, const char *name, int descriptor,
                               struct error *error);

void recording_close(struct recording *recording);

static inline struct cursor part_cursor(const struct part *part)
{
    struct cursor cursor = cursor_open(part->path, part->descriptor, part->end);
    cursor.signposts = &part->signposts;
    return cursor;
}
