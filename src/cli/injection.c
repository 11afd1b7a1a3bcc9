#include "cli/injection.h"

bool injection_prepare(const char *kinds, struct notes *troubles, struct error *error)
{
    (void)troubles;
    return !kinds || fail(error, "--inject: this build has none of its kinds");
}
