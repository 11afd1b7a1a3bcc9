/*
 * Keeps CUDA's first device busy until standard input ends, as in: sleep 10 | gpu-load
 * Once it is busy, it prints the card's UUID. It needs the driver, and no toolkit.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/load.h"

#define BURST_NS (50 * MILLISECOND_NS)

static bool input_ended(void)
{
    char byte;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 0) > 0 && read(STDIN_FILENO, &byte, 1) <= 0;
}

int main(void)
{
    struct load load;
    struct error error;
    bool ok = cuda_load_open(&load, -1, &error);
    if (ok) {
        puts(load.uuid);
        fflush(stdout);
        while (ok && !input_ended()) {
            int64_t now_ns = clock_now_ns();
            struct burst burst = {now_ns, now_ns + BURST_NS + load.shortest_ns};
            ok = load.burn(load.state, &burst, &error);
        }
        load.close(load.state);
    }
    if (!ok)
        fprintf(stderr, "gpu-load: %s\n", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
