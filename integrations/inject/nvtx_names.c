#include "nvtx_names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/array.h"
#include "base/text.h"
#include "messenger.h"

#define UTF8_LENGTH_MAX 4
#define REPLACEMENT_CHARACTER 0xfffd

static void *registry;
static uint32_t registered_count;

/* The C library would convert to the program's locale, which is often not UTF-8. */
static char *put_character(char *next, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT_CHARACTER;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *next++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *next++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return next;
}

/* Returns the end of what it wrote. */
static char *put_message(char *next, const char *limit, int type, const void *message)
{
    if (message && type == NVTX_IS_WIDE) {
        for (const wchar_t *wide = message; *wide && next + UTF8_LENGTH_MAX <= limit; wide++)
            next = put_character(next, (uint32_t)*wide);
        return next;
    }
    const char *text = "(unnamed)";
    if (message && type == NVTX_IS_TEXT)
        text = message;
    if (message && type == NVTX_IS_REGISTERED)
        text = ((const struct registered *)message)->text;
    return mempcpy(next, text, strnlen(text, (size_t)(limit - next)));
}

void nvtx_name(char name[NVTX_NAME_SIZE], const struct registered *domain, int type,
               const void *message)
{
    char *next = name;
    if (domain) {
        next = put_message(next, name + NVTX_NAME_SIZE / 2, NVTX_IS_REGISTERED, domain);
        *next++ = ':';
    }
    *put_message(next, name + NVTX_NAME_SIZE - 1, type, message) = '\0';
}

static int compare_registered(const void *left, const void *right)
{
    return strcmp(((const struct registered *)left)->text,
                  ((const struct registered *)right)->text);
}

static const struct registered *add(const char *text)
{
    size_t size = strlen(text) + 1;
    struct registered *added = malloc(sizeof *added + size);
    if (!added)
        return NULL;
    *added =
        (struct registered){memcpy(added + 1, text, size), KEY_FIRST_DOMAIN + registered_count++};
    if (tsearch(added, &registry, compare_registered))
        return added;
    free(added);
    return NULL;
}

const struct registered *nvtx_register(enum nvtx_message_type type, const void *message)
{
    char text[NVTX_NAME_SIZE];
    nvtx_name(text, NULL, type, message);
    messenger_lock();
    struct registered **found = tfind(&(struct registered){text}, &registry, compare_registered);
    const struct registered *handle = found ? *found : add(text);
    messenger_unlock();
    return handle;
}

/* As in "aten::add, seq = 12, op_id = 34, sizes = [[3], [3]]". */
void nvtx_cut_serial_numbers(char *name)
{
    static const char *const labels[] = {", seq = ", ", op_id = ", ", stashed seq = "};
    for (char *comma = name; (comma = strchr(comma, ',')); comma++) {
        for (size_t i = 0; i < ARRAY_LENGTH(labels); i++) {
            const char *number = text_after(comma, labels[i]);
            size_t digits = number ? strspn(number, "0123456789") : 0;
            if (digits > 0 && (number[digits] == '\0' || number[digits] == ',')) {
                *comma = '\0';
                return;
            }
        }
    }
}
