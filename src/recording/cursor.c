#include "recording/cursor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define WINDOW_SIZE 8192
/* After a chunk this long, a whole window would hold little but more to skip. */
#define LONG_CHUNK_SIZE 2048

struct cursor cursor_open(const char *path, int descriptor, int64_t end)
{
    return (struct cursor){path, descriptor, end, .offset = FILE_HEAD_SIZE};
}

void cursor_close(struct cursor *cursor)
{
    free(cursor->window.data);
    cursor->window = (struct bytes){0};
}

static const uint8_t *fetch(struct cursor *cursor, int64_t offset, size_t size, struct error *error)
{
    struct bytes *window = &cursor->window;
    int64_t start = offset - cursor->window_offset;
    if (window->data && start >= 0 && (size_t)start + size <= window->size)
        return window->data + start;
    size_t wanted =
        cursor->after_long_chunk || size > WINDOW_SIZE ? size + CHUNK_HEAD_SIZE : WINDOW_SIZE;
    window->size = 0;
    if (window->capacity < wanted && !bytes_grow(window, wanted)) {
        fail_memory(error);
        return NULL;
    }
    ssize_t length = pread(cursor->descriptor, window->data, wanted, offset);
    if (length < (ssize_t)size) {
        fail_system(error, length < 0 ? errno : ENODATA, "cannot read %s", cursor->path);
        return NULL;
    }
    window->size = (size_t)length;
    cursor->window_offset = offset;
    return window->data;
}

/* After a power failure, a file system may show zeros for the end of a file. */
static enum chunk_status damaged(struct cursor *cursor, int64_t rest, struct error *error)
{
    cursor->after_long_chunk = false;
    for (; rest < cursor->end; rest++) {
        const uint8_t *byte = fetch(cursor, rest, 1, error);
        if (!byte)
            return CHUNK_FAILED;
        if (*byte == 0)
            continue;
        fail(error,
             "%s is corrupt: the chunk at byte %" PRId64 " fails its checksum; to read what comes "
             "before it, cut a copy with truncate -s %" PRId64,
             cursor->path, cursor->offset, cursor->offset);
        return CHUNK_FAILED;
    }
    return CHUNK_NONE;
}

static enum chunk_status read_head(struct cursor *cursor, struct chunk_head *head,
                                   struct error *error)
{
    int64_t payload_offset = cursor->offset + CHUNK_HEAD_SIZE;
    if (payload_offset > cursor->end)
        return CHUNK_NONE;
    const uint8_t *data = fetch(cursor, cursor->offset, CHUNK_HEAD_SIZE, error);
    if (!data)
        return CHUNK_FAILED;
    if (!chunk_parse_head(data, head))
        return damaged(cursor, payload_offset, error);
    cursor->after_long_chunk = head->length >= LONG_CHUNK_SIZE;
    return payload_offset + head->length > cursor->end ? CHUNK_NONE : CHUNK_FOUND;
}

static enum chunk_status read_payload(struct cursor *cursor, const struct chunk_head *head,
                                      struct scanner *payload, struct error *error)
{
    int64_t offset = cursor->offset + CHUNK_HEAD_SIZE;
    const uint8_t *data = fetch(cursor, offset, head->length, error);
    if (!data)
        return CHUNK_FAILED;
    if (!cursor->signposts && checksum_of(data, head->length) != head->checksum)
        return damaged(cursor, offset + head->length, error);
    *payload = (struct scanner){.next = data, .end = data + head->length};
    cursor->offset = offset + head->length;
    return CHUNK_FOUND;
}

enum chunk_status cursor_next(struct cursor *cursor, struct chunk_head *head,
                              struct scanner *payload, struct error *error)
{
    enum chunk_status status = read_head(cursor, head, error);
    return status == CHUNK_FOUND ? read_payload(cursor, head, payload, error) : status;
}

enum chunk_status cursor_find(struct cursor *cursor, enum chunk_type type, size_t series,
                              struct scanner *payload, struct error *error)
{
    if (cursor->signposts && cursor->trail_offset == 0)
        cursor->trail = signposts_of(cursor->signposts, type, series);
    if (scan_has_more(&cursor->trail))
        cursor->offset = cursor->trail_offset += (int64_t)scan_unsigned(&cursor->trail);
    struct chunk_head head;
    enum chunk_status status;
    while ((status = read_head(cursor, &head, error)) == CHUNK_FOUND) {
        if (head.type == type && head.series == series)
            return read_payload(cursor, &head, payload, error);
        cursor->offset += CHUNK_HEAD_SIZE + head.length;
    }
    return status;
}

bool cursor_fail_malformed(const struct cursor *cursor, struct error *error)
{
    return fail(error, "%s is corrupt: the chunk that ends at byte %" PRId64 " makes no sense",
                cursor->path, cursor->offset);
}
