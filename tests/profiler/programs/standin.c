/* Preloaded, it makes perf_event_open that of another kernel, as PERF_STANDIN says. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
    void *words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, void *);
    va_end(list);
    const char *kind = number == SYS_perf_event_open ? getenv("PERF_STANDIN") : NULL;
    const struct perf_event_attr *attributes = words[0];
    if (kind && strcmp(kind, "seccomp") == 0) {
        errno = EPERM;
        return -1;
    }
    if (kind && strcmp(kind, "linux-4.18") == 0 && attributes->build_id) {
        errno = EINVAL;
        return -1;
    }
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
