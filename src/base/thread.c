#include "base/thread.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0 || fail_system(error, code, "cannot start a thread");
}

bool thread_join_within(pthread_t thread, int64_t patience_ns)
{
    struct timespec deadline = ns_to_timespec(clock_read_ns(CLOCK_REALTIME) + patience_ns);
    bool ended = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    if (!ended)
        pthread_detach(thread);
    return ended;
}

void monitor_init(struct monitor *monitor)
{
    *monitor = (struct monitor){0};
    pthread_mutex_init(&monitor->mutex, NULL);
}

void monitor_destroy(struct monitor *monitor)
{
    pthread_mutex_destroy(&monitor->mutex);
}

/* Those who are woken may be slow to run, and need no second call. */
void monitor_notify(struct monitor *monitor)
{
    monitor->changes++;
    if (monitor->waiters > 0)
        syscall(SYS_futex, &monitor->changes, FUTEX_WAKE_PRIVATE, INT_MAX);
    monitor->waiters = 0;
}

bool monitor_wait(struct monitor *monitor, int64_t deadline_ns)
{
    struct timespec deadline = ns_to_timespec(deadline_ns);
    uint32_t seen = monitor->changes;
    monitor->waiters++;
    monitor_leave(monitor);
    bool late = syscall(SYS_futex, &monitor->changes, FUTEX_WAIT_BITSET_PRIVATE, seen, &deadline,
                        NULL, FUTEX_BITSET_MATCH_ANY) != 0 &&
                errno == ETIMEDOUT;
    monitor_enter(monitor);
    monitor->waiters -= monitor->changes == seen;
    return !late;
}

static unsigned generation;

static void count_fork(void)
{
    generation++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned fork_generation(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return generation;
}
