#include "recording/supply.h"

#include <stdlib.h>

#include "recording/feed.h"

static void close_feed(void *feed)
{
    feed_close(feed);
    free(feed);
}

static void *open_feed(void *context, const struct host *host, struct error *error)
{
    (void)context;
    struct feed *feed = malloc(sizeof *feed);
    if (!feed) {
        fail_memory(error);
        return NULL;
    }
    if (feed_open(feed, host, error))
        return feed;
    close_feed(feed);
    return NULL;
}

static enum chunk_status next_of_feed(void *opened, const struct event **event, struct error *error)
{
    struct feed *feed = opened;
    if (feed->first)
        feed_pop(feed);
    return feed_peek(feed, event, error);
}

const struct supply recorded_events = {open_feed, next_of_feed, close_feed};
