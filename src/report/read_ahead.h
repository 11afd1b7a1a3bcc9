/* Has each stream's next batch filled on a second thread, once a recording proves to be long. */
#pragma once

#include "base/thread.h"
#include "report/stream.h"

struct spare {
    struct batch batch;
    enum {
        SPARE_EMPTY,
        SPARE_FILLING,
        SPARE_FULL,
        SPARE_ENDED
    } state;
};

struct read_ahead {
    struct stream *streams;
    size_t count;
    size_t taken; /* slices so far */
    bool tried;
    bool running;
    pthread_t thread;

    struct monitor monitor; /* guards the rest */
    struct spare *spares;
    bool stopping;
};

/* The caller closes it on failure too. Until then, the streams are not the caller's to touch. */
bool read_ahead_open(struct read_ahead *ahead, struct stream *streams, size_t count);
void read_ahead_close(struct read_ahead *ahead);

/* Exchanges a batch that is used up, and was not the last, for the stream's next. */
void read_ahead_take(struct read_ahead *ahead, size_t stream, struct batch *batch);
