/* Makes a load of a kernel that runs for a given number of rounds, by learning how long one takes.
 */
#pragma once

#include "device/load.h"

struct kernel {
    void *state;
    /* Launches it, and returns once it has ended. */
    bool (*run)(void *state, uint32_t rounds, struct error *error);
    void (*close)(void *state);
};

/* Takes over the kernel, also on failure, and sets the load's functions and `shortest_ns`. */
bool kernel_load_open(struct load *load, struct kernel kernel, struct error *error);
