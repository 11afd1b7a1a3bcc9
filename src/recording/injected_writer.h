/* Turns the events of the injected library into chunks. Nothing in them is trusted. */
#pragma once

#include "recording/events.h"
#include "recording/injected.h"

struct written_kernel {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t process;
    uint32_t stream;
    uint32_t gpu;
    uint32_t name;
};

/* A zeroed struct is empty. */
struct injected_writer {
    struct names names; /* each text starts with a letter for its kind */
    size_t name_counts[NAME_KINDS];
    struct bytes new_names;
    struct notes notes;
    size_t written_notes;

    struct bytes ranges;
    int64_t time_ns; /* these three start again from 0 in each chunk */
    uint32_t process;
    uint32_t thread;

    struct bytes kernels; /* of struct written_kernel, as they came */
    int64_t tracing;      /* processes that may still hold kernels back */
};

/* Both append to `chunks` the ones that they finish. */
void injected_writer_add(struct injected_writer *writer, const struct event *event,
                         struct bytes *chunks);
void injected_writer_flush(struct injected_writer *writer, bool last, struct bytes *chunks);

void injected_writer_free(struct injected_writer *writer);
