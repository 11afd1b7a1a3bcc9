/* From a function's frame to its caller's, by the tables that compilers write for exceptions. */
#pragma once

#include <elfutils/libdw.h>

#include "profiler/event.h"

enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_UNDEFINED,
    ORIGIN_UNCHANGED,
    ORIGIN_BASE, /* the canonical frame address */
    ORIGIN_STACK_POINTER,
    ORIGIN_FRAME_POINTER,
};

/* A value is its origin plus the offset, or what the stack holds there. */
struct recipe {
    int32_t offset;
    uint8_t origin;
    bool stored;
};

/* All that libdw says of one address, small enough to keep. A zeroed struct leads nowhere. */
struct frame_rule {
    struct recipe base;
    struct recipe frame_pointer;
    struct recipe return_address;
    bool of_signal;
};

struct frame {
    uint64_t address; /* of the running instruction, or inside the call */
    uint64_t stack_pointer;
    uint64_t frame_pointer; /* 0 if it is unknown */
    uint64_t link;          /* a return address in a register, or 0 */
    bool innermost;
};

enum unwound {
    UNWOUND_CALLER,
    UNWOUND_ALL, /* the tables say that nothing called it */
    UNWOUND_LOST,
};

struct frame_rule frame_rule_at(Dwarf_CFI *frames, uint64_t address);

/* The sample must have registers. */
struct frame frame_of_sample(const struct stack_sample *sample);
enum unwound frame_unwind(struct frame *frame, const struct frame_rule *rule,
                          const struct stack_sample *sample);
