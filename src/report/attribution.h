/* Gives each region its energy and its charge on one host, by interpolation or by regression. */
#pragma once

#include "report/replay.h"
#include "report/stream.h"

/* The streams have been swept, and the summary has the host's channels and room for its regions. */
bool attribute(struct summary *summary, const struct host *host, struct stream *streams,
               const struct interpolation *interpolation, const struct inquiry *inquiry,
               struct error *error);
