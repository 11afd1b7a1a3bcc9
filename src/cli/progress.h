/* Tells on standard error what is being done, and how long it will take. */
#pragma once

#include <stdint.h>

/* A zeroed struct has shown nothing. */
struct progress {
    const char *stage;
    int64_t seconds_left;
};

/* A terminal gets one line that is kept up to date, and a file a line for each stage. */
void progress_show(struct progress *progress, const char *stage, int64_t left_ns);
void progress_end(struct progress *progress);
