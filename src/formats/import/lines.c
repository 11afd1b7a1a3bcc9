#include "formats/import/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/import/options.h"
#include "recording/directory.h"

#define BUFFER_SIZE ((size_t)4 * LINE_BYTES_MAX)

bool lines_fail(struct lines *lines, size_t number, const char *format, ...)
{
    char cause[sizeof lines->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lines->failed = true;
    if (number == 0)
        return fail(lines->error, "%s: %s", lines->name, cause);
    return fail(lines->error, "%s, line %zu: %s", lines->name, number, cause);
}

static bool fail_to_read(struct lines *lines)
{
    return lines_fail(lines, 0, "cannot read it: %s", strerror(errno));
}

static bool keep(struct lines *lines, const char *data, size_t size)
{
    for (ssize_t done; size > 0; data += done, size -= (size_t)done) {
        if ((done = write(lines->descriptor, data, size)) < 0)
            return lines_fail(lines, 0, "cannot copy it to %s (TMPDIR): %s",
                              directory_for_temporaries(), strerror(errno));
    }
    return true;
}

static bool keep_raw(struct lines *lines)
{
    size_t left = lines->raw_size;
    lines->raw_size = 0;
    if (!lines->decodes)
        return keep(lines, lines->raw, left);
    char text[2 * sizeof lines->raw];
    char *from = lines->raw;
    char *to = text;
    size_t room = sizeof text;
    if (iconv(lines->decoder, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL)
        return lines_fail(lines, 0, "it starts as UTF-16 and then is not; save it as UTF-8");
    memmove(lines->raw, from, left);
    lines->raw_size = left;
    return keep(lines, text, (size_t)(to - text));
}

static bool read_raw(struct lines *lines)
{
    ssize_t length =
        read(lines->source, lines->raw + lines->raw_size, sizeof lines->raw - lines->raw_size);
    if (length < 0)
        return fail_to_read(lines);
    lines->raw_size += (size_t)length;
    if (length == 0) {
        close(lines->source);
        lines->source = -1;
    }
    return true;
}

/* Returns whether there was more. */
static bool fill(struct lines *lines)
{
    size_t kept = (size_t)(lines->end - lines->next);
    lines->next = memmove(lines->buffer, lines->next, kept);
    lines->end = lines->next + kept;
    ssize_t length;
    while ((length = pread(lines->descriptor, lines->end, BUFFER_SIZE - kept, lines->offset)) ==
           0) {
        if (lines->source < 0 || !read_raw(lines) || !keep_raw(lines))
            return false;
    }
    if (length < 0)
        return fail_to_read(lines);
    lines->end += length;
    lines->offset += length;
    return true;
}

static bool fill_backwards(struct lines *lines)
{
    size_t kept = (size_t)(lines->end - lines->next);
    size_t size = BUFFER_SIZE - kept;
    if ((int64_t)size > lines->offset - lines->first_offset)
        size = (size_t)(lines->offset - lines->first_offset);
    memmove(lines->buffer + size, lines->next, kept);
    lines->next = lines->buffer;
    lines->end = lines->buffer + size + kept;
    lines->offset -= (int64_t)size;
    if (pread(lines->descriptor, lines->buffer, size, lines->offset) != (ssize_t)size)
        return lines_fail(lines, 0, "it became shorter while it was read");
    return size > 0;
}

static bool choose_source(struct lines *lines)
{
    while (lines->raw_size < 3 && lines->source >= 0) {
        if (!read_raw(lines))
            return false;
    }
    bool wide = memcmp(lines->raw, "\xff\xfe", 2) == 0 || memcmp(lines->raw, "\xfe\xff", 2) == 0;
    lines->first_offset = memcmp(lines->raw, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (wide) {
        lines->decoder = iconv_open("UTF-8", "UTF-16");
        lines->decodes = (intptr_t)lines->decoder != -1;
        if (!lines->decodes)
            return lines_fail(lines, 0, "this system cannot decode UTF-16; save it as UTF-8");
    }
    struct stat status;
    if (!wide && fstat(lines->source, &status) == 0 && S_ISREG(status.st_mode)) {
        lines->first_offset += lseek(lines->source, 0, SEEK_CUR) - (int64_t)lines->raw_size;
        lines->descriptor = lines->source;
        lines->source = -1;
        return true;
    }
    lines->descriptor = directory_create_temporary(lines->error);
    return lines->descriptor >= 0 && keep_raw(lines);
}

bool lines_open(struct lines *lines, const char *path, struct error *error)
{
    bool standard = strcmp(path, "-") == 0;
    *lines = (struct lines){standard ? "standard input" : path, error, .descriptor = -1};
    lines->source =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->source < 0)
        return fail_system(error, errno, "cannot open %s", path);
    if (!(lines->buffer = malloc(BUFFER_SIZE + 1)))
        return fail_memory(error);
    if (!choose_source(lines))
        return false;
    lines_rewind(lines);
    while (lines->end - lines->next < LINE_BYTES_MAX && fill(lines))
        continue;
    size_t size = (size_t)(lines->end - lines->next);
    lines->line_end = memchr(lines->next, '\n', size) ? '\n' : '\r';
    if (memchr(lines->next, '\0', size < 16 ? size : 16))
        return lines_fail(lines, 0,
                          "it is not text; unpack a log or save it as CSV in UTF-8, and name a "
                          "recording by its directory");
    return !lines->failed;
}

void lines_close(struct lines *lines)
{
    if (lines->source >= 0)
        close(lines->source);
    if (lines->descriptor >= 0)
        close(lines->descriptor);
    if (lines->decodes)
        iconv_close(lines->decoder);
    free(lines->buffer);
}

void lines_rewind(struct lines *lines)
{
    lines->next = lines->end = lines->buffer;
    lines->offset = lines->first_offset;
    lines->number = 0;
}

static bool give(struct lines *lines, struct line *line, char *start, char *stop, bool whole)
{
    if (stop - start > LINE_BYTES_MAX)
        return lines_fail(lines, lines->number, "it is longer than the limit of %d bytes",
                          LINE_BYTES_MAX);
    while (stop > start && stop[-1] == '\r')
        stop--;
    *stop = '\0';
    *line = (struct line){start, (size_t)(stop - start), lines->number, whole};
    return !lines->failed;
}

static bool give_previous(struct lines *lines, struct line *line)
{
    if (--lines->number == 0)
        return false;
    char *before;
    while (!(before = memrchr(lines->next, lines->line_end, (size_t)(lines->end - lines->next))) &&
           lines->end - lines->next <= LINE_BYTES_MAX && fill_backwards(lines))
        continue;
    char *stop = lines->end;
    bool whole = lines->whole;
    lines->whole = true;
    lines->end = before ? before : lines->next;
    return give(lines, line, before ? before + 1 : lines->next, stop, whole);
}

bool lines_next(struct lines *lines, struct line *line)
{
    if (lines->backwards)
        return give_previous(lines, line);
    char *stop;
    while (!(stop = memchr(lines->next, lines->line_end, (size_t)(lines->end - lines->next))) &&
           lines->end - lines->next <= LINE_BYTES_MAX && fill(lines))
        continue;
    char *start = lines->next;
    if (start == lines->end)
        return false;
    lines->next = stop ? stop + 1 : lines->end;
    lines->number++;
    return give(lines, line, start, stop ? stop : lines->end, stop != NULL);
}

bool lines_reverse(struct lines *lines)
{
    struct line line = {0};
    lines_rewind(lines);
    while (lines_next(lines, &line))
        continue;
    lines->next = lines->end = lines->buffer;
    lines->whole = line.whole;
    lines->offset -= line.whole;
    lines->number++;
    lines->backwards = true;
    return !lines->failed;
}
