#include "report/functions_labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where a function is, as briefly as can be. */
static const char *home_of(const struct function *function)
{
    return basename(*function->file ? function->file : function->module);
}

static int compare_homes(const struct function *a, const struct function *b)
{
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(home_of(a), home_of(b));
}

static int compare_items(const void *left, const void *right)
{
    return compare_homes(*(struct function *const *)left, *(struct function *const *)right);
}

static char *label_of(const struct function *function, bool shares_name, bool shares_home)
{
    char *label;
    int length;
    if (shares_home)
        length = asprintf(&label, "%s (%s+0x%" PRIx64 ")", function->name, function->module,
                          function->address);
    else if (shares_name)
        length = asprintf(&label, "%s (%s)", function->name, home_of(function));
    else
        return strdup(function->name);
    return length < 0 ? NULL : label;
}

bool functions_label(struct function **items, size_t count)
{
    if (count > 0)
        qsort(items, count, sizeof(struct function *), compare_items);
    for (size_t i = 0; i < count; i++) {
        bool shares_name = false;
        bool shares_home = false;
        for (size_t j = i ? i - 1 : 1; j < count && j <= i + 1; j += 2) {
            shares_name |= strcmp(items[i]->name, items[j]->name) == 0;
            shares_home |= compare_homes(items[i], items[j]) == 0;
        }
        items[i]->label = label_of(items[i], shares_name, shares_home);
        if (!items[i]->label)
            return false;
    }
    return true;
}
