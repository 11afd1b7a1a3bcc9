#include "device/load.h"

#include <string.h>

bool load_open(struct load *load, const char *name, struct notes *notes, struct error *error)
{
    (void)notes;
    if (!name || strcmp(name, "cpu") == 0)
        return cpu_load_open(load, error);
    fail(error, "unknown device '%s'; a device is cpu, gpu0, opencl0 or sim[:key=value,...]", name);
    error->code = ERROR_USAGE;
    return false;
}
