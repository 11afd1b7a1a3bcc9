/* The entries and exits of a host's regions, read in batches while another thread takes the last.
 */
#pragma once

#include "report/replay.h"

struct move {
    const struct region *region; /* of the summary's tree */
    int64_t entered_ns;
    int64_t time_ns;
    bool leaves;
};

/* Returns whether it wants more. It may be called on any thread, and on one at a time. */
typedef bool take_moves(void *context, const struct move *moves, size_t count);

/* The summary's tree must have been through the host's time. A taker that stops is no failure. */
bool moves_read(const struct supply *supply, const struct host *host, const struct summary *summary,
                take_moves *take, void *context, struct error *error);
