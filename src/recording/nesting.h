/*
 * Fits injected ranges around a program's own regions, which keep the paths and calls that they
 * have without them. A range nests in the thread's current region. A region of the program's own
 * interrupts the ranges that it begins in, and cuts short those that began in it.
 */
#pragma once

#include "region/collector.h"

#define OPEN_RANGES_MAX 64
#define INTERRUPTIONS_NAMED 5

/* A zeroed struct is empty. */
struct nesting {
    void *threads;
    struct range_stack *latest;
    size_t thread_count;
    const char *named[INTERRUPTIONS_NAMED]; /* the ranges that a note has named */
    size_t interrupted;
    bool overflowed;
    struct event death; /* of a process whose started ranges may still be open, or zeroed */
    char note[512];

    struct event events[2 * OPEN_RANGES_MAX + 2]; /* what stands for the last one added */
    size_t count;
};

void nesting_add_own(struct nesting *nesting, const struct event *event);

/* Takes what a range_source gives. Fails if memory runs out. */
bool nesting_add_range(struct nesting *nesting, const struct event *event, uint64_t key);

/* To be called until it returns false before the next event is added. It may fill `events`. */
bool nesting_go_on(struct nesting *nesting);

void nesting_free(struct nesting *nesting);
