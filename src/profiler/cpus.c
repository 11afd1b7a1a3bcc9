#include "profiler/cpus.h"

#include <string.h>

#include "base/thread.h"

/* Of a mask with all CPUs, the kernel keeps those that are online and in the job's cpuset. */
static void *widen(void *argument)
{
    struct cpu_mask *allowed = argument;
    struct cpu_mask all;
    memset(&all, 0xff, sizeof all);
    if (sched_setaffinity(0, sizeof all, all.sets) == 0)
        sched_getaffinity(0, sizeof *allowed, allowed->sets);
    return NULL;
}

bool cpus_find(struct cpus *cpus)
{
    *cpus = (struct cpus){0};
    if (sched_getaffinity(0, sizeof cpus->given, cpus->given.sets) != 0)
        return false;
    cpus->allowed = cpus->given;
    /* The command inherits this thread's mask, which must stay as it is. */
    pthread_t thread;
    if (thread_start(&thread, widen, &cpus->allowed, &(struct error){0}))
        pthread_join(thread, NULL);
    return true;
}
