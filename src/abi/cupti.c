#include "abi/cupti.h"

#include "base/array.h"
#include "base/library.h"

static const struct symbol symbols[] = {
    {"cuptiGetVersion", offsetof(struct cupti, version), true},
    {"cuptiGetResultString", offsetof(struct cupti, error_text), true},
    {"cuptiGetTimestamp", offsetof(struct cupti, now), true},
    {"cuptiActivityRegisterCallbacks", offsetof(struct cupti, set_callbacks), true},
    {"cuptiActivityEnable", offsetof(struct cupti, enable), true},
    {"cuptiActivityFlushAll", offsetof(struct cupti, flush), true},
    {"cuptiActivityGetNextRecord", offsetof(struct cupti, next_record), true},
    {"cuptiActivityGetNumDroppedRecords", offsetof(struct cupti, dropped), true},
};

bool cupti_load(struct cupti *cupti, const char *file, struct error *error)
{
    return library_load(file, symbols, ARRAY_LENGTH(symbols), cupti, error);
}

bool cupti_check(const struct cupti *cupti, int status, const char *action, struct error *error)
{
    if (status == CUPTI_STATUS_OK)
        return true;
    const char *text = NULL;
    if (cupti->error_text(status, &text) != CUPTI_STATUS_OK || !text)
        text = "unknown to it";
    return fail(error, "cannot %s: CUPTI error %d (%s)", action, status, text);
}
