/* The names of NVTX's ranges and marks, from all the forms in which programs give them. */
#pragma once

#include "abi/nvtx.h"
#include "region/guest.h"

/* More than is sent, so that the messenger sees that a name is long. */
#define NVTX_NAME_SIZE 4096

/* A domain or a registered string, as its handle. It lasts as long as the process. */
struct registered {
    const char *text;
    uint32_t key; /* of its ranges, as a domain */
};

/* Equal texts have one handle, since each shared object creates its domains by itself. */
const struct registered *nvtx_register(enum nvtx_message_type type, const void *message);

/* Writes "DOMAIN:MESSAGE", or the message alone for the domain NULL. */
void nvtx_name(char name[NVTX_NAME_SIZE], const struct registered *domain, int type,
               const void *message);

/* Cuts off what PyTorch adds to make each call's name a new one. */
void nvtx_cut_serial_numbers(char *name);
