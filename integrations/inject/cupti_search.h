/* Finds a CUPTI for this process, which is not a part of the driver. */
#pragma once

#include "abi/cupti.h"

/* `was_loaded` says that the process had it already. Its records are of a version that we know. */
bool cupti_search(struct cupti *cupti, bool *was_loaded, struct error *error);
