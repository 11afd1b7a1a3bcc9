/* The CPUs on which a command may run. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#define CPUS_MAX 8192

struct cpu_mask {
    cpu_set_t sets[CPUS_MAX / CPU_SETSIZE];
};

struct cpus {
    struct cpu_mask given;   /* those that it starts with */
    struct cpu_mask allowed; /* those that it can move to, as with taskset */
};

/* Fails with errno set. */
bool cpus_find(struct cpus *cpus);

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return CPU_ISSET_S(cpu, sizeof *mask, mask->sets);
}

static inline int cpu_mask_count(const struct cpu_mask *mask)
{
    return CPU_COUNT_S(sizeof *mask, mask->sets);
}
