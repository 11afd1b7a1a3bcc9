/*
 * What the library that `joules run` injects, the guest, puts in the pool. Its blocks are marked,
 * and each of its events is a mark whose text is a `struct guest_head` and what follows that.
 */
#pragma once

#include "region/pool.h"

/* A nested `joules run` of another release may hand its pool to our guest. */
#define GUEST_VERSION 1
#define GUEST_TEXT_MAX 900

/* Bits of the pool's `guests_heard`. */
enum guest_kind {
    GUEST_NVTX = 1,
    GUEST_OPENMP = 2,
    GUEST_CUDA = 4,
};

enum guest_act {
    GUEST_PUSH = 1, /* a name follows */
    GUEST_PARALLEL, /* the same with a PLACE_FORMAT */
    GUEST_POP,      /* ends the innermost range that has the key */
    GUEST_MARK,
    GUEST_KERNEL, /* a `struct guest_kernel` follows, and then its name */
    GUEST_NOTE,   /* a sentence for the user */
    GUEST_TRACING_BEGINS,
    GUEST_TRACING_ENDS, /* all the process's kernels have been handed over */
};

/* An address in a file, the file's size and time of change in nanoseconds, and its path. */
#define PLACE_FORMAT "%" PRIx64 " %" PRIx64 " %" PRIx64 " %s"

/* Ranges nest only among those of one key. */
enum {
    KEY_OPENMP,
    KEY_NVTX,
    KEY_FIRST_DOMAIN,
};

struct guest_head {
    uint32_t act;
    uint32_t key;
};

struct guest_kernel {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t stream;
    char gpu[44]; /* its UUID, as NVML writes it */
};

_Static_assert(sizeof(struct guest_head) + sizeof(struct guest_kernel) + GUEST_TEXT_MAX <=
                   EVENT_TEXT_MAX,
               "a kernel fits in an event");
