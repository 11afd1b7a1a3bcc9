/* Our clock beside a tool's, whose rate and origin it does not tell. */
#pragma once

#include <stdint.h>

typedef uint64_t (*tool_clock)(void);

struct moment {
    int64_t ns;
    uint64_t ticks;
};

/* The time that is measured. Both clocks advance over it. */
struct window {
    struct moment start;
    struct moment end;
};

struct moment moment_now(tool_clock clock);

/* The time lies in the window, and so does the result. */
uint64_t window_ticks(const struct window *window, int64_t time_ns);
