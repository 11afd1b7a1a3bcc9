#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"

#define CLEAR_LINE "\r\033[K"

void progress_show(struct progress *progress, const char *stage, int64_t left_ns)
{
    int64_t seconds_left = greater_ns(left_ns + SECOND_NS - 1, 0) / SECOND_NS;
    if (stage == progress->stage && seconds_left == progress->seconds_left)
        return;
    bool terminal = isatty(STDERR_FILENO);
    if (terminal || stage != progress->stage)
        fprintf(stderr, "%sjoules: %s, %" PRId64 " s left%s", terminal ? CLEAR_LINE : "", stage,
                seconds_left, terminal ? "" : "\n");
    *progress = (struct progress){stage, seconds_left};
}

void progress_end(struct progress *progress)
{
    if (progress->stage && isatty(STDERR_FILENO))
        fputs(CLEAR_LINE, stderr);
    *progress = (struct progress){0};
}
