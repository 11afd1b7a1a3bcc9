/* The part of OpenMP's tools interface that joules uses. tests/injection checks it. */
#pragma once

enum openmp_event {
    OPENMP_PARALLEL_BEGIN = 3,
    OPENMP_PARALLEL_END = 4,
};

/* An answer to a callback's registration. */
#define OPENMP_CALLS_ALWAYS 5

typedef void (*openmp_function)(void);
typedef openmp_function (*openmp_lookup)(const char *name);
typedef int (*openmp_set_callback)(unsigned event, openmp_function callback);

typedef void openmp_parallel_begin(void *task, const void *frame, void *parallel, unsigned threads,
                                   int flags, const void *return_address);
typedef void openmp_parallel_end(void *parallel, void *task, int flags, const void *return_address);

struct openmp_tool {
    int (*initialize)(openmp_lookup lookup, int device, void *data); /* 0 declines */
    void (*finalize)(void *data);
    unsigned long long data;
};
