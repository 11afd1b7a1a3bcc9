/* Which code lies where, in each process that lives. */
#pragma once

#include "profiler/binary.h"

struct code_range {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct binary *binary;
};

struct process {
    uint32_t number;
    uint32_t keeper; /* the thread at whose end it is forgotten */
    struct code_range *ranges;
    size_t count;
};

/* A zeroed struct is empty. */
struct processes {
    void *index;
    struct binaries binaries;
};

void processes_exec(struct processes *processes, uint32_t number);
void processes_fork(struct processes *processes, uint32_t parent, uint32_t child);
void processes_map(struct processes *processes, const struct code_mapping *mapping);
void processes_end_thread(struct processes *processes, uint32_t number, uint32_t thread);

/* For when records were lost, any of which may have been a mapping. */
void processes_forget(struct processes *processes);
void processes_free(struct processes *processes);

/* One that is not known is read from /proc. NULL if memory ran out. */
const struct process *processes_find(struct processes *processes,
                                     const struct stack_sample *sample);

/* NULL if it has no code there. */
const struct code_range *process_range(const struct process *process, uint64_t address);
