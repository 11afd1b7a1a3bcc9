/* From a sample to the functions that were on its stack. */
#pragma once

#include "base/demangle.h"
#include "profiler/journal.h"
#include "profiler/processes.h"
#include "profiler/unwind.h"

#define SITES_BITS 14

/* What is known of one place in the code. */
struct site {
    const struct binary *binary;
    uint64_t offset;
    uint32_t function;
    struct frame_rule rule;
};

/* Functions that stand for something else. */
enum stand_in {
    STAND_IN_CALLERS,
    STAND_IN_KERNEL,
    STAND_IN_UNKNOWN,
    STAND_IN_GENERATED,
    STAND_IN_OTHERS,
    STAND_IN_COUNT,
};

/* Zero it, and set the first two. */
struct stacks {
    struct journal *journal;
    struct demangler demangler;
    uint32_t stand_ins[STAND_IN_COUNT];
    size_t gone_files;
    bool full;
    struct site sites[1 << SITES_BITS]; /* those seen last */
};

/* Its number in the journal, or 0 if memory ran out. `process` may be NULL. */
uint32_t stacks_identify(struct stacks *stacks, const struct process *process,
                         const struct stack_sample *sample);
