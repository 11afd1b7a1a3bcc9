/* What the module that knows the names of performance counters offers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sensor/metric.h"

#define COUNTERS_MAX 64

enum counter_verdict {
    COUNTER_ENCODED,
    COUNTER_UNKNOWN,      /* no CPU has it */
    COUNTER_OF_OTHER_CPU, /* `detail` names one that has */
    COUNTER_OUTSIDE_CORES,
    COUNTER_MALFORMED, /* `detail` says how */
};

/* libpfm4 has a perf_event_attr of its own, whose size need not be the kernel header's. */
struct counter_name {
    char text[sizeof((struct metric *)0)->name];

    enum counter_verdict verdict;
    char detail[96];
    uint32_t type;
    uint64_t config[3];
    bool exclude_user;
    bool exclude_kernel;
    bool exclude_hypervisor;
    bool exclude_host;
    bool exclude_guest;
};

struct counter_names_module {
    /* Fills in all but `text`. It changes the environment for a moment, so no thread may exist. */
    void (*encode)(struct counter_name *names, size_t count);
};
