/*
 * The registers that lead to a function's caller. Sources: Linux's asm/perf_regs.h, and the DWARF
 * register numbers of each processor's ABI.
 */
#pragma once

#include <stdint.h>

/* A sample holds registers in the order of their bits, and the *_PLACE are places in that list. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS (UINT64_C(7) << 6)
enum {
    FRAME_PLACE,
    STACK_PLACE,
    COUNTER_PLACE,
    REGISTER_COUNT,
    LINK_PLACE = -1
};
enum {
    DWARF_FRAME = 6,
    DWARF_STACK = 7
};
#define CODE_ADDRESS_BITS UINT64_MAX
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS (UINT64_C(15) << 29)
enum {
    FRAME_PLACE,
    LINK_PLACE,
    STACK_PLACE,
    COUNTER_PLACE,
    REGISTER_COUNT
};
enum {
    DWARF_FRAME = 29,
    DWARF_STACK = 31
};
/* Pointer authentication signs a return address in the bits above. */
#define CODE_ADDRESS_BITS ((UINT64_C(1) << 48) - 1)
#else
/* Only the running function is sampled. */
#define SAMPLED_REGISTERS UINT64_C(0)
enum {
    FRAME_PLACE,
    STACK_PLACE,
    COUNTER_PLACE,
    REGISTER_COUNT,
    LINK_PLACE = -1
};
enum {
    DWARF_FRAME = -1,
    DWARF_STACK = -2
};
#define CODE_ADDRESS_BITS UINT64_MAX
#endif
