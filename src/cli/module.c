#include "cli/module.h"

#include <errno.h>
#include <limits.h>

#include "base/library.h"
#include "sensor/plugin.h"

const void *module_load(const char *name, const char *feature, const char *library,
                        struct error *error)
{
    static const struct symbol symbol = {"joules_module", .required = true};
    char path[PATH_MAX];
    const void *module = NULL;
    struct error cause;
    if (module_find(name, path, &cause) && library_load_whole(path, &symbol, 1, &module, &cause))
        return module;
    fail(error, "%s needs %s: %s", feature, library, cause.message);
    error->code = ENOENT;
    return NULL;
}
