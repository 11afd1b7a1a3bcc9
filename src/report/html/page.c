#include "report/html/page.h"

#include <joules.h>

#define DUMP_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

/* Only a "<" can end a script element or open a comment in it, and JSON has it only in strings. */
static const char escaped_bracket[] = "\\u003c";

static int put_json(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs(escaped_bracket, stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

static int count_json(const char *text, size_t size, void *count)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)count += text[i] == '<' ? sizeof escaped_bracket - 1 : 1;
    return 0;
}

size_t page_data_size(const json_t *value)
{
    size_t count = 0;
    json_dump_callback(value, count_json, &count, DUMP_FLAGS);
    return count;
}

bool page_write(FILE *stream, const unsigned char *style, const unsigned char *script,
                const json_t *data)
{
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
            "base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"joules " JOULES_VERSION "\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>joules</title>\n"
            "<style>\n%s%s</style>\n</head>\n<body>\n"
            "<noscript>This page needs JavaScript. For plain text, use -f text.</noscript>\n"
            "<script type=\"application/json\" id=\"data\">",
            page_style, style);
    bool ok = json_dump_callback(data, put_json, stream, DUMP_FLAGS) == 0;
    fprintf(stream, "</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
            page_script, script);
    return ok;
}
