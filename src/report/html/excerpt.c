#include "report/html/excerpt.h"

#include "report/html/page.h"
#include "report/json.h"

/* Lists are cut as they grow, since the whole of a large summary would not fit in memory. */
#define ITEMS_MAX 2000
#define INNER_ITEMS_MAX 32

static json_int_t left_out_of(const json_t *list)
{
    const json_t *last = json_array_get(list, json_array_size(list) - 1);
    return json_integer_value(json_object_get(last, "left_out"));
}

static size_t length_of(const json_t *list)
{
    return json_array_size(list) - (left_out_of(list) > 0);
}

/* `more` items were never in the list. */
static bool cut(json_t *list, size_t length, json_int_t more)
{
    if (length_of(list) + (size_t)more <= length)
        return true;
    json_int_t left_out = left_out_of(list) + (json_int_t)(length_of(list) - length) + more;
    while (json_array_size(list) > length)
        json_array_remove(list, json_array_size(list) - 1);
    return json_array_append_new(list, json_pack("{sI}", "left_out", left_out)) == 0;
}

bool excerpt_cut(json_t *list, size_t length)
{
    return cut(list, length, 0);
}

static bool slim(json_t *item)
{
    bool ok = true;
    json_t *path = json_object_get(item, "path");
    if (path) {
        json_t *depth = json_integer((json_int_t)json_array_size(path));
        ok = json_object_set_new(item, "depth", depth) == 0;
        json_object_del(item, "path");
    }
    /* Of each run, the page shows only the total. */
    if (json_object_get(item, "total"))
        json_object_del(item, "channels");
    for (void *at = json_object_iter(item); at; at = json_object_iter_next(item, at))
        ok &= cut(json_object_iter_value(at), INNER_ITEMS_MAX, 0);
    return ok;
}

bool excerpt_append(json_t *list, json_t *item)
{
    if (item && json_array_size(list) < ITEMS_MAX && slim(item))
        return json_array_append_new(list, item) == 0;
    bool ok = item && json_array_size(list) >= ITEMS_MAX && cut(list, ITEMS_MAX, 1);
    json_decref(item);
    return ok;
}

static bool append(void *list, void *item)
{
    return excerpt_append(list, item);
}

json_t *excerpt_of_summary(const struct summary *summary)
{
    struct maker maker = json_maker;
    maker.append = append;
    return document_of_summary(&maker, summary);
}

bool excerpt_fit(json_t *object, size_t limit)
{
    for (;;) {
        json_t *largest = NULL;
        size_t largest_size = 0;
        size_t total = 0;
        for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
            json_t *value = json_object_iter_value(at);
            size_t size = page_data_size(value);
            total += size;
            if (length_of(value) > 0 && size > largest_size) {
                largest = value;
                largest_size = size;
            }
        }
        if (total <= limit || !largest)
            return true;
        size_t length = length_of(largest);
        if (!cut(largest, largest_size > 2 * limit ? length / 2 : length * 7 / 8, 0))
            return false;
    }
}
