/* What NVTX shows the tool that it loads. tests/injection checks it against nvToolsExt.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_TABLE_CALLBACKS 1
/* What a push or a pop returns unless the tool counts levels. */
#define NVTX_UNTRACKED (-2)

enum nvtx_module {
    NVTX_MODULE_CORE = 1,
    NVTX_MODULE_DOMAINS = 5,
};

enum nvtx_core_call {
    NVTX_MARK = 1,
    NVTX_MARK_TEXT = 2,
    NVTX_MARK_WIDE = 3,
    NVTX_START = 4,
    NVTX_START_TEXT = 5,
    NVTX_START_WIDE = 6,
    NVTX_END = 7,
    NVTX_PUSH = 8,
    NVTX_PUSH_TEXT = 9,
    NVTX_PUSH_WIDE = 10,
    NVTX_POP = 11,
};

enum nvtx_domain_call {
    NVTX_DOMAIN_MARK = 1,
    NVTX_DOMAIN_START = 2,
    NVTX_DOMAIN_END = 3,
    NVTX_DOMAIN_PUSH = 4,
    NVTX_DOMAIN_POP = 5,
    NVTX_REGISTER_TEXT = 10,
    NVTX_REGISTER_WIDE = 11,
    NVTX_CREATE_TEXT = 12,
    NVTX_CREATE_WIDE = 13,
};

enum nvtx_message_type {
    NVTX_IS_TEXT = 1,
    NVTX_IS_WIDE = 2,
    NVTX_IS_REGISTERED = 3,
};

struct nvtx_attributes {
    uint16_t version;
    uint16_t size;
    uint32_t unused[5];
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    /* Each entry of the table, up to `last`, is where a call's handler goes. 0 is a failure. */
    int (*table_of)(unsigned module, nvtx_function ***table, unsigned *last);
};

typedef const void *(*nvtx_table_getter)(uint32_t table);
