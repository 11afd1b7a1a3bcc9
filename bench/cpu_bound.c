/*
 * Prints the milliseconds that a fixed computation takes. Each step waits for the one before, so
 * its speed hardly depends on what shares the core, and a percent can be told from noise.
 */
#include <stdio.h>

#include "base/clock.h"

#define STEPS 100000000

int main(void)
{
    /* So that a sample has a full stack to copy. */
    volatile uint64_t states[4096] = {1};
    int64_t start_ns = clock_now_ns();
    uint64_t state = states[0];
    for (int i = 0; i < STEPS; i++)
        state = state * state + 1;
    states[0] = state;
    printf("%.6f\n", 1000 * ns_to_seconds(clock_now_ns() - start_ns));
    return 0;
}
