/* One file's kernels as events: each is a region inside that of its GPU, on its stream's lane. */
#pragma once

#include "recording/kernel_queue.h"
#include "region/collector.h"

/*
 * A lane's thread number has the stream in its low bits. Kernels of one stream can overlap, as in
 * a graph, and then take lanes that differ in the bits above.
 */
#define FIRST_STREAM 0xc0000000U
#define STREAM_COUNT 0x100000U

struct running_kernel {
    struct kernel_call call;
    uint32_t lane;
};

struct kernel_source {
    struct kernel_queue queue;
    struct kernel_call coming;
    bool has_coming;
    struct running_kernel *running;
    size_t running_count;
    struct event events[3]; /* of one kernel's start or end */
    size_t count;
    size_t given;
};

struct kernel_source kernel_source_open(const struct part *part);
void kernel_source_close(struct kernel_source *source);

/* In order of time. The event lasts until the next call. */
enum chunk_status kernel_source_next(struct kernel_source *source, const struct event **event,
                                     struct error *error);
