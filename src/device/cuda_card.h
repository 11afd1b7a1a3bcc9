/* An NVIDIA card as CUDA sees it, found by the number that its channels have. */
#pragma once

#include "abi/cuda.h"

/* Stands for the card that a CUDA program uses unless it chooses another. */
#define CUDA_FIRST_CARD (-1)

struct cuda_card {
    struct cuda cuda;
    int device;
    int position; /* negative if nothing tells */
    char model[96];
    char uuid[48]; /* as NVML writes it */
    int multiprocessors;
};

/* Makes its context the calling thread's. The error's code is ENOENT if there is no such card. */
bool cuda_card_open(struct cuda_card *card, int position, struct error *error);

void cuda_card_close(const struct cuda_card *card);
