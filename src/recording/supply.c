#include "recording/supply.h"

#include <stdlib.h>

#include "recording/blend.h"

struct recorded {
    struct feed feed;
    struct blend *blend; /* NULL if nothing was injected */
};

static void close_recorded(void *opened)
{
    struct recorded *recorded = opened;
    if (recorded->blend)
        blend_close(recorded->blend);
    feed_close(&recorded->feed);
    free(recorded);
}

static void *open_recorded(void *context, const struct host *host, struct error *error)
{
    (void)context;
    struct recorded *recorded = calloc(1, sizeof *recorded);
    if (!recorded) {
        fail_memory(error);
        return NULL;
    }
    if (feed_open(&recorded->feed, host, error) &&
        (!blend_is_needed(host) || (recorded->blend = blend_open(host, &recorded->feed)) ||
         fail_memory(error)))
        return recorded;
    close_recorded(recorded);
    return NULL;
}

static enum chunk_status next_recorded(void *opened, const struct event **event,
                                       struct error *error)
{
    struct recorded *recorded = opened;
    return recorded->blend ? blend_next(recorded->blend, event, error)
                           : feed_next(&recorded->feed, event, error);
}

const struct supply recorded_events = {open_recorded, next_recorded, close_recorded};
