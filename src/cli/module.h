/* Features that need a library of their own, loaded when they are used. */
#pragma once

#include "base/error.h"

/*
 * The object that the module NAME exports as `joules_module`, or NULL. `feature` and `library`
 * tell the user what is off, and which packages it takes.
 */
const void *module_load(const char *name, const char *feature, const char *library,
                        struct error *error);
