#include "recording/blend.h"

#include <stdlib.h>

#include "recording/kernel_source.h"
#include "recording/nesting.h"
#include "recording/range_source.h"

enum inlet_kind {
    INLET_OWN,
    INLET_RANGES,
    INLET_KERNELS,
    INLET_NOTES,
};

#define INLETS_OF_PART 3

struct inlet {
    enum inlet_kind kind;
    const struct event *event; /* NULL once it has been taken */
    bool ended;
    union {
        struct feed *own;
        struct range_source ranges;
        struct kernel_source kernels;
        struct {
            const struct notes *all;
            size_t given;
            struct event event;
        } notes;
    };
};

struct blend {
    struct nesting nesting;
    size_t given; /* of the nesting's events */
    size_t count;
    struct inlet inlets[];
};

bool blend_is_needed(const struct host *host)
{
    bool needed = false;
    for (size_t i = 0; i < host->part_count; i++)
        needed |= host->parts[i].injected.present;
    return needed;
}

struct blend *blend_open(const struct host *host, struct feed *own)
{
    size_t most = 1 + INLETS_OF_PART * host->part_count;
    struct blend *blend = calloc(1, sizeof *blend + most * sizeof *blend->inlets);
    if (!blend)
        return NULL;
    struct inlet *inlet = blend->inlets;
    *inlet++ = (struct inlet){INLET_OWN, .own = own};
    for (const struct part *part = host->parts; part < host->parts + host->part_count; part++) {
        if (!part->injected.present)
            continue;
        /* Only what happens during a run is heard. */
        struct event note = {EVENT_NOTE, host->spans[1].start_ns, .injected = true};
        *inlet++ = (struct inlet){INLET_RANGES, .ranges = range_source_open(part)};
        *inlet++ = (struct inlet){INLET_KERNELS, .kernels = kernel_source_open(part)};
        *inlet++ = (struct inlet){INLET_NOTES, .notes = {&part->injected.notes, 0, note}};
    }
    blend->count = (size_t)(inlet - blend->inlets);
    return blend;
}

void blend_close(struct blend *blend)
{
    for (struct inlet *inlet = blend->inlets; inlet < blend->inlets + blend->count; inlet++) {
        if (inlet->kind == INLET_RANGES)
            range_source_close(&inlet->ranges);
        if (inlet->kind == INLET_KERNELS)
            kernel_source_close(&inlet->kernels);
    }
    nesting_free(&blend->nesting);
    free(blend);
}

static enum chunk_status advance(struct inlet *inlet, struct error *error)
{
    if (inlet->kind == INLET_OWN)
        return feed_next(inlet->own, &inlet->event, error);
    if (inlet->kind == INLET_RANGES)
        return range_source_next(&inlet->ranges, &inlet->event, error);
    if (inlet->kind == INLET_KERNELS)
        return kernel_source_next(&inlet->kernels, &inlet->event, error);
    if (inlet->notes.given == inlet->notes.all->count)
        return CHUNK_NONE;
    inlet->notes.event.text = inlet->notes.all->items[inlet->notes.given++];
    inlet->event = &inlet->notes.event;
    return CHUNK_FOUND;
}

/* Where a coarse clock gives two the same time, an end most likely came first. */
static bool is_before(const struct event *a, const struct event *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->kind == EVENT_END);
}

static bool find_first(struct blend *blend, struct inlet **first, struct error *error)
{
    for (struct inlet *inlet = blend->inlets; inlet < blend->inlets + blend->count; inlet++) {
        if (!inlet->event && !inlet->ended && advance(inlet, error) == CHUNK_FAILED)
            return false;
        inlet->ended = !inlet->event;
        if (inlet->event && (!*first || is_before(inlet->event, (*first)->event)))
            *first = inlet;
    }
    return true;
}

enum chunk_status blend_next(struct blend *blend, const struct event **event, struct error *error)
{
    while (blend->given == blend->nesting.count) {
        if (nesting_go_on(&blend->nesting)) {
            blend->given = 0;
            continue;
        }
        struct inlet *first = NULL;
        if (!find_first(blend, &first, error))
            return CHUNK_FAILED;
        if (!first)
            return CHUNK_NONE;
        *event = first->event;
        first->event = NULL;
        if (first->kind != INLET_OWN && first->kind != INLET_RANGES)
            return CHUNK_FOUND;
        blend->given = 0;
        if (first->kind == INLET_OWN) {
            nesting_add_own(&blend->nesting, *event);
        } else if (!nesting_add_range(&blend->nesting, *event, first->ranges.key)) {
            fail_memory(error);
            return CHUNK_FAILED;
        }
    }
    *event = &blend->nesting.events[blend->given++];
    return CHUNK_FOUND;
}
