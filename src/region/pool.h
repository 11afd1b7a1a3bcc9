/*
 * The shared memory through which programs hand their events to a recorder. Programs that were
 * linked statically long ago must find the same layout, so a change needs a new POOL_VERSION, and
 * the collector must go on serving the old one. docs/recording-format.md describes it.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define POOL_VARIABLE "JOULES_EVENTS"
#define POOL_VERSION 1
#define POOL_BLOCKS_MAX 8192
#define BLOCK_SIZE 16384
#define EVENT_TEXT_MAX 1000

enum event_kind {
    EVENT_BEGIN = 1,
    EVENT_END = 2,
    EVENT_MARK = 3,
    EVENT_WORK = 4,   /* its text is preceded by the amount, a double */
    EVENT_EXIT = 5,   /* the thread has ended */
    EVENT_LOSS = 6,   /* the thread's events since its previous one were dropped */
    EVENT_RESUME = 7, /* begins a region again, within the same call */
    EVENT_WITHIN = 8, /* a task runs inside this region, which another task or thread began */
    EVENT_LAST = EVENT_WITHIN,
    EVENT_NOTE = 64, /* a sentence for the user; only a supply of events gives it */
};

/* Added to a kind: the payload starts with a task's number, which stands for the thread's. */
#define EVENT_OF_TASK 0x100
/* No thread has a number as high. */
#define FIRST_TASK 0x80000000U

/* The payload follows, and then padding to a multiple of 8 bytes. */
struct pool_event {
    int64_t time_ns;
    uint16_t kind;
    uint16_t length;
    char payload[];
};

#define EVENT_HEAD_SIZE offsetof(struct pool_event, payload)

static inline size_t pool_event_size(size_t length)
{
    return (EVENT_HEAD_SIZE + length + 7) & ~(size_t)7;
}

/* Only the collector frees a block; only the thread that claimed it makes the other changes. */
enum block_state {
    BLOCK_FREE,
    BLOCK_CLAIMED,
    BLOCK_OPEN,
    BLOCK_CLOSED,
};

struct block {
    _Atomic uint32_t used; /* bytes of `events` that are complete */
    uint32_t process;      /* 0 if the thread lives in another PID namespace */
    uint32_t thread;       /* then this is only a unique number */
    uint32_t of_guest;     /* see guest.h; the collector clears it, as old programs do not */
    uint64_t sequence;     /* orders the blocks of a thread */
    char events[BLOCK_SIZE - 24];
};

struct pool {
    uint32_t version;
    uint32_t block_count;
    uint64_t pid_namespace;
    uint64_t time_namespace;
    _Atomic uint64_t dropped;  /* events */
    _Atomic uint64_t sequence; /* blocks claimed so far */
    _Atomic uint32_t freed;    /* changes whenever blocks become free */
    _Atomic uint32_t bell;     /* a futex that the collector sleeps on */
    _Atomic uint32_t ended;    /* a program that records by itself is not doing so */
    _Atomic uint32_t tasks;    /* numbered so far */
    uint32_t guest_version;    /* 0 from a command that knows no guest */
    _Atomic uint32_t guests_heard;
    char padding[BLOCK_SIZE - POOL_BLOCKS_MAX - 64];
    _Atomic uint8_t states[POOL_BLOCKS_MAX];
    struct block blocks[];
};

_Static_assert(sizeof(struct block) == BLOCK_SIZE && sizeof(struct pool) == BLOCK_SIZE, "layout");

/* The creator's own copy of what it must not trust programs with. */
struct pool_handle {
    struct pool *pool;
    size_t block_count;
    int descriptor;
    char address[96]; /* for POOL_VARIABLE */
};

bool pool_create(struct pool_handle *handle, struct error *error);
void pool_destroy(struct pool_handle *handle);

/* Maps the pool that POOL_VARIABLE gives, for the life of the process. */
struct pool *pool_attach(const char *address, struct error *error);

bool pool_shares_pids(const struct pool *pool);

/* Wakes the collector, or makes its next wait return at once. */
void pool_ring(struct pool *pool);

/* Sleeps until the deadline, or until the bell is no longer `heard`. */
void pool_wait(struct pool *pool, uint32_t heard, int64_t deadline_ns);
