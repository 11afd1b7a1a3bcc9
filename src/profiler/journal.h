/* Numbers functions and stacks, and encodes them and their samples as chunks. */
#pragma once

#include "base/bytes.h"
#include "profiler/chunks.h"
#include "profiler/event.h"

#define JOURNAL_FUNCTIONS_MAX 65536
#define JOURNAL_STACKS_MAX 262144

/* A zeroed struct is empty. Functions and stacks count from 1. */
struct journal {
    struct bytes chunks; /* whole ones, for the owner to take */
    struct bytes definitions;
    struct bytes samples;
    uint32_t function_count;
    uint32_t stack_count;
    void *stacks;
    int64_t latest_ns;
    struct stack_sample previous; /* in this chunk */
};

uint32_t journal_add_function(struct journal *journal, const char *name, const char *module,
                              uint64_t address, const char *file);
void journal_add_source(struct journal *journal, uint32_t function, const char *file, int line);
void journal_add_note(struct journal *journal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `caller` is a stack, or 0. Returns 0 if it is new, and there are `most` already. */
uint32_t journal_find_stack(struct journal *journal, uint32_t caller, uint32_t function,
                            uint32_t most);
void journal_add_sample(struct journal *journal, const struct stack_sample *sample, uint32_t stack);
void journal_add_tally(struct journal *journal, const struct sampling_tally *tally);

/* Makes chunks of all that was added. */
void journal_cut(struct journal *journal);
void journal_free(struct journal *journal);
