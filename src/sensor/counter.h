/* One performance counter of a process and all that it starts, through perf_event_open. */
#pragma once

#include <sys/types.h>

#include "sensor/channel.h"
#include "sensor/counter_names.h"

#define CORE_KINDS_MAX 4

/* The PMUs of a CPU with several kinds of core. Any other CPU has one kind, of type 0. */
struct core_kinds {
    uint32_t types[CORE_KINDS_MAX];
    size_t count;
};

/* A zeroed struct is closed. */
struct counter_files {
    int descriptors[CORE_KINDS_MAX];
    size_t count;
};

struct count {
    int64_t value;
    int64_t running_ns;
    int64_t waited_ns;
};

struct counter {
    struct counter_name name;
    struct core_kinds kinds;
    /* It never counts. While it is open, the kernel need not patch itself when a run starts. */
    struct counter_files trial;
    struct counter_files files;
    bool following;
    struct count earlier; /* of the runs that have ended */
    struct count latest;  /* of this run */
};

struct core_kinds core_kinds_find(void);

/* Tries the name. It fills `metric`, or else gives the reason and the fix and returns false. */
bool counter_open(struct counter *counter, const struct counter_name *name, struct core_kinds kinds,
                  struct metric *metric, struct unavailable *entry);
void counter_close(struct counter *counter);

/* Counts the process from its next exec on. Returns 0 or an errno value. */
int counter_follow(struct counter *counter, pid_t process);

/* Gives the sum over all runs. */
void counter_read(struct counter *counter, struct metric_reading *reading);

/* Ends the run with its count as it is now, or as unknown if it is `lost`. */
void counter_settle(struct counter *counter, bool lost);
