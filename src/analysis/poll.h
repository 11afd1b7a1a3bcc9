/* What a reader saw of a sensor, and what the load did meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One read, which took the time from `asked_ns` to `time_ns`. */
struct poll {
    int64_t asked_ns;
    int64_t time_ns;
    double value; /* watts, or a counter's joules so far; NAN breaks the series */
};

/* In order of time. A zeroed struct is empty. */
struct polls {
    struct poll *items;
    size_t count;
    bool counter;
};

/* A time in which the load was high. */
struct burst {
    int64_t start_ns;
    int64_t end_ns;
};
