/* A host's own events and its injected ones together, in order of time. */
#pragma once

#include "recording/feed.h"

struct blend;

bool blend_is_needed(const struct host *host);

/* Returns NULL if memory ran out. The feed of the host's own events stays the caller's. */
struct blend *blend_open(const struct host *host, struct feed *own);
void blend_close(struct blend *blend);

/* The event lasts until the next call. */
enum chunk_status blend_next(struct blend *blend, const struct event **event, struct error *error);
