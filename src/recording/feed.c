#include "recording/feed.h"

#include <stdlib.h>

bool feed_open(struct feed *feed, const struct host *host, struct error *error)
{
    *feed = (struct feed){.sources = calloc(host->part_count, sizeof *feed->sources)};
    if (!feed->sources)
        return fail_memory(error);
    for (; feed->count < host->part_count; feed->count++)
        feed->sources[feed->count].cursor = part_cursor(&host->parts[feed->count]);
    return true;
}

void feed_close(struct feed *feed)
{
    for (size_t i = 0; i < feed->count; i++) {
        cursor_close(&feed->sources[i].cursor);
        names_free(&feed->sources[i].codec.names);
    }
    free(feed->sources);
}

static bool fill(struct event_source *source, struct error *error)
{
    int64_t latest_ns = source->next.time_ns;
    while (!source->has_next && !source->ended) {
        source->has_next = event_read(&source->payload, &source->codec, &source->next);
        if (source->payload.failed || source->next.time_ns < latest_ns)
            return cursor_fail_malformed(&source->cursor, error);
        if (source->has_next)
            break;
        enum chunk_status status =
            cursor_find(&source->cursor, CHUNK_EVENTS, 0, &source->payload, error);
        if (status == CHUNK_FAILED)
            return false;
        source->ended = status == CHUNK_NONE;
        event_codec_next_chunk(&source->codec);
    }
    return true;
}

enum chunk_status feed_next(struct feed *feed, const struct event **event, struct error *error)
{
    if (feed->first)
        feed->first->has_next = false;
    feed->first = NULL;
    for (size_t i = 0; i < feed->count; i++) {
        struct event_source *source = &feed->sources[i];
        if (!fill(source, error))
            return CHUNK_FAILED;
        if (source->has_next && (!feed->first || source->next.time_ns < feed->first->next.time_ns))
            feed->first = source;
    }
    if (!feed->first)
        return CHUNK_NONE;
    *event = &feed->first->next;
    return CHUNK_FOUND;
}
