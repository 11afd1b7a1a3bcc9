/*
 * A second thread for pieces of work that are too short to start one for each. It is started by the
 * first offer. What it has not begun, the caller does, so the work never depends on it.
 */
#pragma once

#include <stdatomic.h>

#include "base/thread.h"

struct partner {
    void (*task)(void *);
    void *argument;
    atomic_int state;
    struct monitor monitor;
    bool tried;
    bool running;
    pthread_t thread;
};

void partner_open(struct partner *partner);
/* No task may be under way. */
void partner_close(struct partner *partner);

/* Each offer needs its partner_finish before the next, on the same thread. */
void partner_offer(struct partner *partner, void (*task)(void *), void *argument);
void partner_finish(struct partner *partner);
