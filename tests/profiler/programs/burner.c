/* Carries out its arguments in order. Each is ACTION or ACTION=VALUE; see main. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#ifndef LEAF
#define LEAF leaf
#endif

extern void (*const other_twin)(double ms);

static double amount_ms;

static APART void twin(double ms)
{
    burn(ms);
}

APART void LEAF(double ms)
{
    burn(ms);
}

APART void left(double ms)
{
    LEAF(ms);
}

APART void right(double ms)
{
    LEAF(ms);
}

APART void recurse(int depth, double ms) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1)
        recurse(depth - 1, ms);
    else
        LEAF(ms);
}

/* Its frame is larger than the stack that a sample copies. */
APART void wide(double ms)
{
    char room[100000];
    __asm__ volatile("" : : "r"(room) : "memory");
    LEAF(ms);
}

/* Its frame has no fixed size and is aligned anew, so only an expression leads to its caller. */
APART void realigned(double ms)
{
    _Alignas(64) char aligned[64];
    char varying[(int)ms + 1];
    __asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
    LEAF(ms);
}

APART void handler(int number)
{
    (void)number;
    LEAF(amount_ms); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it only reads a clock. */
}

APART void *in_thread(void *last)
{
    LEAF(amount_ms);
    if (last)
        exit(0);
    return NULL;
}

APART void in_kernel(double ms)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end_ms = cpu_ms() + ms;
         cpu_ms() < end_ms && read(zeros, buffer, sizeof buffer) > 0;)
        continue;
}

APART void ask_the_time(double ms)
{
    struct timespec now;
    for (double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;) {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
}

/* libNAME.so has the function NAME. */
APART void call_plugin(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "./lib%s.so", name);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        abort();
    ((void (*)(double))dlsym(library, name))(100);
    dlclose(library);
}

static void start_threads(int count, void *last)
{
    pthread_t threads[2];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, in_thread, last);
    if (last)
        pthread_exit(NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void fork_one(double ms)
{
    if (fork() == 0) {
        right(ms);
        _exit(0);
    }
    wait(NULL);
}

static int is(const char *action, const char *name)
{
    return strncmp(action, name, strlen(name)) == 0;
}

int main(int count, char **arguments)
{
    const struct {
        const char *name;
        void (*function)(double ms);
    } plain[] = {{"leaf=", LEAF},        {"left=", left},           {"right=", right},
                 {"twin=", twin},        {"other=", other_twin},    {"wide=", wide},
                 {"fork=", fork_one},    {"realigned=", realigned}, {"kernel=", in_kernel},
                 {"time=", ask_the_time}};
    signal(SIGUSR1, handler);
    for (int i = 1; i < count; i++) {
        const char *action = arguments[i];
        const char *value = action + strcspn(action, "=") + (strchr(action, '=') != NULL);
        amount_ms = strtod(value, NULL);
        for (size_t j = 0; j < sizeof plain / sizeof *plain; j++) {
            if (is(action, plain[j].name))
                plain[j].function(amount_ms);
        }
        if (is(action, "recurse="))
            recurse((int)amount_ms, 100);
        if (is(action, "signal="))
            raise(SIGUSR1);
        if (is(action, "threads="))
            start_threads(2, NULL);
        if (is(action, "outlive="))
            start_threads(1, arguments);
        if (is(action, "sleep="))
            usleep((useconds_t)(1000 * amount_ms));
        if (is(action, "plugin="))
            call_plugin(value);
        if (is(action, "shell=") && system(value) != 0) /* NOLINT(cert-env33-c) */
            return 1;
        if (is(action, "pause") || is(action, "resume"))
            kill(getppid(), is(action, "pause") ? SIGSTOP : SIGCONT);
        if (is(action, "exec=")) {
            arguments[i] = (char *)value;
            return execv(value, arguments + i);
        }
    }
    return 0;
}
