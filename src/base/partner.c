#include "base/partner.h"

#include <sched.h>

#include "base/clock.h"

/* About what it takes to wake a core of a virtual machine. */
#define ALERT_NS (200 * MICROSECOND_NS)

enum state {
    IDLE = 1,
    OFFERED = 2,
    BUSY = 4,
    CLOSED = 8,
};

static void announce(struct partner *partner, enum state state)
{
    monitor_enter(&partner->monitor);
    partner->state = state;
    monitor_notify(&partner->monitor);
    monitor_leave(&partner->monitor);
}

static void await(struct partner *partner, int states)
{
    for (int64_t end_ns = clock_now_ns() + ALERT_NS; clock_now_ns() < end_ns; sched_yield()) {
        if (partner->state & states)
            return;
    }
    monitor_enter(&partner->monitor);
    while (!(partner->state & states))
        monitor_wait(&partner->monitor, clock_now_ns() + SECOND_NS);
    monitor_leave(&partner->monitor);
}

static void do_if_offered(struct partner *partner)
{
    if (!atomic_compare_exchange_strong(&partner->state, &(int){OFFERED}, BUSY))
        return;
    partner->task(partner->argument);
    announce(partner, IDLE);
}

static void *run(void *argument)
{
    struct partner *partner = argument;
    while (partner->state != CLOSED) {
        do_if_offered(partner);
        await(partner, OFFERED | CLOSED);
    }
    return NULL;
}

void partner_open(struct partner *partner)
{
    *partner = (struct partner){.state = IDLE};
    monitor_init(&partner->monitor);
}

void partner_close(struct partner *partner)
{
    announce(partner, CLOSED);
    if (partner->running)
        pthread_join(partner->thread, NULL);
    monitor_destroy(&partner->monitor);
}

void partner_offer(struct partner *partner, void (*task)(void *), void *argument)
{
    partner->task = task;
    partner->argument = argument;
    announce(partner, OFFERED);
    if (!partner->tried)
        partner->running = thread_start(&partner->thread, run, partner, &(struct error){0});
    partner->tried = true;
}

void partner_finish(struct partner *partner)
{
    do_if_offered(partner);
    await(partner, IDLE);
}
