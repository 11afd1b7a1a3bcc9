/* Work that lasts so many milliseconds of the thread's own CPU time, inside whoever uses it. */
#pragma once

#include <time.h>

/* Neither inlined, nor cloned under another name, nor merged with its like. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static inline __attribute__((always_inline)) double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void burn(double ms)
{
    for (double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;) {
        for (int i = 0; i < 1000000; i++)
            __asm__ volatile("");
    }
}
