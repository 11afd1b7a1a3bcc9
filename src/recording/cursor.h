/* Walks through one file's chunks, in memory that does not grow with the file. */
#pragma once

#include "base/error.h"
#include "recording/signposts.h"

struct cursor {
    const char *path;
    int descriptor;
    int64_t end;
    int64_t offset; /* of the next chunk */
    struct bytes window;
    int64_t window_offset;
    bool after_long_chunk;

    /* Set once the file has been walked through, and all up to `end` has passed its checksums. */
    const struct signposts *signposts;
    struct scanner trail;
    int64_t trail_offset; /* 0 before the first search */
};

enum chunk_status {
    CHUNK_FOUND,
    CHUNK_NONE,   /* the file ends here, perhaps in the middle of a chunk */
    CHUNK_FAILED, /* the error says why */
};

struct cursor cursor_open(const char *path, int descriptor, int64_t end);
void cursor_close(struct cursor *cursor);

/* The next chunk, checked in full. Its payload lasts until the next call. */
enum chunk_status cursor_next(struct cursor *cursor, struct chunk_head *head,
                              struct scanner *payload, struct error *error);

/* The same, skipping the chunks of other types and series. A cursor is for one such search. */
enum chunk_status cursor_find(struct cursor *cursor, enum chunk_type type, size_t series,
                              struct scanner *payload, struct error *error);

/* Fails with a message on the chunk that was last returned. */
bool cursor_fail_malformed(const struct cursor *cursor, struct error *error);
