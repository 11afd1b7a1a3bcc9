/* What the profiler writes and a report reads. docs/recording-format.md is the specification. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The series of CHUNK_FRAMES. */
enum {
    SERIES_DEFINITIONS,
    SERIES_TALLY,
};

enum definition {
    DEFINE_FUNCTION = 1,
    DEFINE_STACK = 2,
    DEFINE_SOURCE = 3,
    DEFINE_NOTE = 4,
};

#define STACK_DEPTH_MAX 128
#define FUNCTION_TEXT_MAX 1024

/* Stands at the root of a stack that could not be followed to its end. */
#define UNKNOWN_CALLERS "[unknown callers]"

struct sampling_tally {
    int64_t period_ns;
    bool kernel; /* time in the kernel is sampled too */
    uint64_t lost;
    uint64_t throttles;
    int64_t user_ns; /* the kernel's own account of all runs; 0 until they have ended */
    int64_t system_ns;
};
