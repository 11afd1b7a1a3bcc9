/* The profiler that --profile asks for. */
#pragma once

#include "profiler/profiler.h"
#include "recording/recorder.h"

/* A zeroed struct has none, and then nothing here does anything. */
struct sampling {
    const struct profiler_module *module;
    struct profiler *profiler;
    struct unavailable refusal; /* its reason is empty if there was none */
    bool started;
};

/* A refusal is added to what is unavailable. It fails only if memory ran out. */
bool sampling_open(struct sampling *sampling, int rate_hz, struct meter *meter,
                   struct error *error);
void sampling_start(struct sampling *sampling, struct recorder *recorder, struct notes *troubles);

/* It comes before the recorder stops. The times are the kernel's account of all runs. */
void sampling_stop(struct sampling *sampling, int64_t user_ns, int64_t system_ns);
void sampling_free(struct sampling *sampling);
