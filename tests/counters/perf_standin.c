/*
 * Preloaded, it stands in for a kernel's counters. The counter TYPE with CONFIG is the file
 * TYPE-CONFIG (in hexadecimal) in the current directory, holding "VALUE ENABLED RUNNING".
 *   PERF_DENY         the errno value for every counter
 *   PERF_DENY_KERNEL  that for those that count in the kernel
 *   PERF_DENY_OTHERS  that for those of another process
 *   PERF_READ_US      how long a read takes
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It marks the descriptors of counters, and does nothing to a file that is only read. */
#define MARK O_DSYNC

static int setting(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static long open_counter(const struct perf_event_attr *attributes, pid_t process)
{
    int denial = setting("PERF_DENY");
    if (!denial && !attributes->exclude_kernel)
        denial = setting("PERF_DENY_KERNEL");
    if (!denial && process != 0)
        denial = setting("PERF_DENY_OTHERS");
    if (denial) {
        errno = denial;
        return -1;
    }
    char name[64];
    snprintf(name, sizeof name, "%x-%llx", attributes->type,
             (unsigned long long)attributes->config);
    return open(name, O_RDONLY | O_CLOEXEC | MARK);
}

long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open)
        return open_counter(first, (pid_t)rest[0]);
    static long (*_Atomic real)(long, ...);
    if (!real)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    uint64_t numbers[3];
    if (size != sizeof numbers || !(fcntl(descriptor, F_GETFL) & MARK))
        return syscall(SYS_read, descriptor, buffer, size);
    if (setting("PERF_READ_US"))
        usleep(setting("PERF_READ_US"));
    char text[128] = "";
    char *next = text;
    if (pread(descriptor, text, sizeof text - 1, 0) < 0)
        return -1;
    for (int i = 0; i < 3; i++)
        numbers[i] = strtoull(next, &next, 10);
    memcpy(buffer, numbers, size);
    return (ssize_t)size;
}
