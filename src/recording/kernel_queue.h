/*
 * One file's kernels, in the order in which they started. They reach the recorder late, so only
 * each chunk is sorted. A chunk is in memory only while the queue is within its time.
 */
#pragma once

#include "recording/reader.h"

struct kernel_call {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t process;
    uint32_t stream;
    const char *gpu; /* both last as long as the recording */
    const char *name;
};

struct kernel_queue {
    const struct part *part;
    struct cursor scout; /* goes ahead, and notes where chunks lie and when they start */
    int64_t scouted_ns;
    bool all_scouted;
    struct kernel_chunk **chunks; /* the one with the earliest kernel is last */
    size_t count;
};

struct kernel_queue kernel_queue_open(const struct part *part);
void kernel_queue_close(struct kernel_queue *queue);

enum chunk_status kernel_queue_take(struct kernel_queue *queue, struct kernel_call *kernel,
                                    struct error *error);
