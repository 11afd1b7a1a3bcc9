/* A text file or a pipe as lines of UTF-8, which can be read again, and backwards. */
#pragma once

#include <iconv.h>
#include <stdint.h>

#include "base/error.h"

struct line {
    char *text; /* ends with a zero; the caller may change it, until the next line is read */
    size_t length;
    size_t number;
    bool whole; /* it has its line end */
};

struct lines {
    const char *name;
    struct error *error;
    bool failed;
    int descriptor; /* the file itself, or a temporary copy of what `source` has given so far */
    int source;     /* -1 if there is no more to copy */
    iconv_t decoder;
    bool decodes;
    char raw[16384];
    size_t raw_size;

    char *buffer;
    char *next; /* the bytes that are not yet given out reach from here to `end` */
    char *end;
    int64_t offset; /* in the file, of `end`; when going backwards, of `next` */
    int64_t first_offset;
    char line_end;
    size_t number;
    bool backwards;
    bool whole;
};

/* The path "-" is standard input. The caller closes it on failure too. */
bool lines_open(struct lines *lines, const char *path, struct error *error);
void lines_close(struct lines *lines);

/* Returns false at the end, and on a failure, which sets `failed`. */
bool lines_next(struct lines *lines, struct line *line);

void lines_rewind(struct lines *lines);

/* From here on, lines come from the last to the first. */
bool lines_reverse(struct lines *lines);

/* An error that names the file and the line. Returns false. */
bool lines_fail(struct lines *lines, size_t number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
