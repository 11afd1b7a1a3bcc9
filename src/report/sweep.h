/* Takes a host's events and streams through time together, which gives regions their parts. */
#pragma once

#include "report/replay.h"
#include "report/stream.h"

/* The streams are read to their ends. The summary does not yet have the host's channels. */
bool sweep_host(const struct host *host, struct stream *streams, size_t count,
                struct interpolation *interpolation, const struct summary *summary,
                const struct inquiry *inquiry, struct error *error);
