/* Passes on the kernels in CUPTI's buffers, with their GPU's identity and on our clock. */
#pragma once

#include "abi/cuda.h"
#include "abi/cupti.h"

#define DEVICES_MAX 64

struct kernel_records {
    struct cupti cupti;
    struct cuda cuda;
    int device_count; /* 0 until the driver has started */
    char gpus[DEVICES_MAX][UUID_TEXT_SIZE];
    int64_t offset_ns;  /* from CUPTI's clock to ours */
    int64_t trusted_ns; /* the offset holds for kernels that started since */
    uint64_t dropped;
    uint64_t untimed;
    bool unreadable;
};

/* Called once both libraries are loaded, and before any kernel runs. */
bool kernel_records_start(struct kernel_records *records, struct error *error);

/* Asks the driver for its devices, if that is still to do. Returns whether it has told. */
bool kernel_records_identify(struct kernel_records *records);

void kernel_records_send(struct kernel_records *records, uint8_t *buffer, size_t used);
void kernel_records_count_dropped(struct kernel_records *records);

/* Tells the user what is missing. */
void kernel_records_finish(const struct kernel_records *records);
