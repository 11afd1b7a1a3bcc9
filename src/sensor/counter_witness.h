/*
 * The kernel silently drops all counters at the exec of a privileged program. A witness is dropped
 * with them, and counts what is known from elsewhere.
 */
#pragma once

#include "sensor/counter.h"

struct witness {
    struct counter time;
    struct counter faults;
};

void witness_follow(struct witness *witness, pid_t process);

/* Ends the run, which took `user_ns` in user mode. Returns whether much of it was not counted. */
bool witness_settle(struct witness *witness, int64_t user_ns);
