/* Documents as JSON, through Jansson. */
#include "report/json.h"

#include <jansson.h>
#include <stdlib.h>

#include "report/render.h"

static void *object(void)
{
    return json_object();
}

static void *array(void)
{
    return json_array();
}

static void *null(void)
{
    return json_null();
}

static void *boolean(bool value)
{
    return json_boolean(value);
}

static void *integer(int64_t value)
{
    return json_integer(value);
}

static void *real(double value)
{
    return json_real(value);
}

/* Arguments and names are bytes, and JSON has only Unicode: what is not UTF-8 becomes \xNN. */
static void *text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char *escaped = text_escape(bytes, ESCAPE_ALL_BUT_ASCII);
    string = json_string(escaped);
    free(escaped);
    return string;
}

static bool set(void *container, const char *key, void *value)
{
    return json_object_set_new(container, key, value) == 0;
}

static bool append(void *container, void *value)
{
    return json_array_append_new(container, value) == 0;
}

static void release(void *value)
{
    json_decref(value);
}

const struct maker json_maker = {object, array, null, boolean, integer,
                                 real,   text,  set,  append,  release};

bool json_write(json_t *root, FILE *stream)
{
    if (!root)
        return false;
    json_dumpf(root, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
    json_decref(root);
    return true;
}

static bool write_summary(FILE *stream, const struct summary *summary)
{
    return json_write(document_of_summary(&json_maker, summary), stream);
}

static bool write_inventory(FILE *stream, const struct inventory *inventory,
                            struct coverage coverage)
{
    return json_write(document_of_inventory(&json_maker, inventory, coverage), stream);
}

const struct format json_format = {"json", ".json", write_summary, write_inventory};
