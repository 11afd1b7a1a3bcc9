/* What the module that samples call stacks offers to the command. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "sensor/channel.h"

#define PROFILER_RATE_MIN 10
#define PROFILER_RATE_MAX 20000

struct profiler;

/* Takes whole chunks, from any thread. */
typedef void chunk_sink(void *context, const struct bytes *chunks);

struct profiler_module {
    /*
     * Samples each program that the calling thread starts from now on, and all that those start.
     * A rate of 0 is chosen by what a sample costs. On NULL, `refusal` has the reason and the fix.
     */
    struct profiler *(*open)(int rate_hz, struct unavailable *refusal);
    bool (*start)(struct profiler *profiler, chunk_sink *sink, void *context, struct error *error);
    /* Gives the sink the rest, with the CPU time of the runs. */
    void (*stop)(struct profiler *profiler, int64_t user_ns, int64_t system_ns);
    void (*close)(struct profiler *profiler);
};
