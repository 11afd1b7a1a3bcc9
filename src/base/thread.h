/* Background threads that stay out of the host program's way. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Starts a thread with every signal blocked, so that it takes none of the program's. */
bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct error *error);

/* Returns false if the thread has not ended by then. It is then left to itself. */
bool thread_join_within(pthread_t thread, int64_t patience_ns);

/*
 * A lock, and a condition to wait on under it. The condition is a bare futex, because each wait on
 * a pthread_cond_t costs a second system call, which is a tenth of the cost of sampling.
 */
struct monitor {
    pthread_mutex_t mutex;
    uint32_t changes;
    unsigned waiters; /* since the last change */
};

void monitor_init(struct monitor *monitor);
void monitor_destroy(struct monitor *monitor);

static inline void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

static inline void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

/* The caller of these holds the lock. A wait returns false once the deadline has passed. */
void monitor_notify(struct monitor *monitor);
bool monitor_wait(struct monitor *monitor, int64_t deadline_ns);

/* Changes in the child at every fork after the first call. Unlike getpid, it is no system call. */
unsigned fork_generation(void);
