#include "report/html/trace.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"

/* More than a page has room for, in about 50 MB. */
#define PIECES_MAX 900000
/* Its doubles pass through 1 ms. */
#define FIRST_GRAIN_NS 15625

struct trace *store_add(struct store *store, size_t weight)
{
    struct trace *trace = malloc(sizeof *trace);
    struct trace **slot = trace ? ARRAY_ADD(store->traces, store->count) : NULL;
    if (!slot) {
        store->out_of_memory = true;
        free(trace);
        return NULL;
    }
    *trace = (struct trace){store, .weight = weight};
    return *slot = trace;
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->count; i++) {
        free(store->traces[i]->pieces);
        free(store->traces[i]);
    }
    free(store->traces);
}

static void set_count(struct trace *trace, size_t count)
{
    trace->store->piece_count += count - trace->count;
    trace->count = count;
    trace->cell_end_ns = 0;
    if (count > 0 && trace->grain_ns > 0)
        trace->cell_end_ns =
            (trace->pieces[count - 1].start_ns / trace->grain_ns + 1) * trace->grain_ns;
}

static bool set_capacity(struct trace *trace, size_t capacity)
{
    struct piece *pieces = reallocarray(trace->pieces, capacity, sizeof *pieces);
    trace->store->out_of_memory |= !pieces;
    if (!pieces)
        return false;
    trace->pieces = pieces;
    trace->capacity = capacity;
    return true;
}

static bool is_level(const struct piece *piece)
{
    return piece->least == piece->most && piece->known_ns == piece->end_ns - piece->start_ns;
}

/* Whether joining them loses nothing. */
static bool continues(const struct piece *last, const struct piece *next)
{
    return last->most == next->most && last->end_ns == next->start_ns && last->gap == next->gap &&
           ((is_level(last) && is_level(next)) || last->known_ns + next->known_ns == 0);
}

static inline bool join_to_last(struct trace *trace, const struct piece *next)
{
    if (trace->count == 0)
        return false;
    struct piece *last = &trace->pieces[trace->count - 1];
    bool near =
        next->start_ns < trace->cell_end_ns && next->end_ns - next->start_ns <= trace->grain_ns;
    if (!near && !continues(last, next))
        return false;
    last->end_ns = next->end_ns;
    last->known_ns += next->known_ns;
    last->integral += next->integral;
    last->least = lesser(last->least, next->least);
    last->most = greater(last->most, next->most);
    last->gap |= next->gap;
    return true;
}

/* The time that it will hold in the end, as far as that can be told. */
static int64_t expected_ns(const struct trace *trace)
{
    if (!trace->presence)
        return trace->store->length_ns;
    int64_t covered_ns = 0;
    for (size_t i = 0; i < trace->count; i++)
        covered_ns += trace->pieces[i].end_ns - trace->pieces[i].start_ns;
    return covered_ns;
}

static void coarsen(struct trace *trace)
{
    size_t count = trace->count;
    trace->grain_ns = trace->grain_ns ? 2 * trace->grain_ns : FIRST_GRAIN_NS;
    /* A much finer grain would not last, and each pass costs time. */
    int64_t share_ns = expected_ns(trace) / (int64_t)count;
    while (trace->grain_ns < share_ns / 2)
        trace->grain_ns *= 2;
    set_count(trace, 1);
    for (size_t i = 1; i < count; i++) {
        if (join_to_last(trace, &trace->pieces[i]))
            continue;
        trace->pieces[trace->count] = trace->pieces[i];
        set_count(trace, trace->count + 1);
    }
    set_capacity(trace, trace->count);
}

void store_fit(struct store *store, size_t limit, size_t (*measure)(const struct trace *))
{
    size_t total = 0;
    for (size_t i = 0; i < store->count; i++)
        total += store->traces[i]->size = measure(store->traces[i]);
    while (total > limit) {
        struct trace *largest = NULL;
        for (size_t i = 0; i < store->count; i++) {
            struct trace *trace = store->traces[i];
            if (trace->count > 2 &&
                (!largest || trace->size * largest->weight > largest->size * trace->weight))
                largest = trace;
        }
        if (!largest)
            return;
        total -= largest->size;
        coarsen(largest);
        total += largest->size = measure(largest);
    }
}

static size_t count_pieces(const struct trace *trace)
{
    return trace->count;
}

static void append(struct trace *trace, struct piece piece)
{
    if (trace->count == trace->capacity && !set_capacity(trace, trace->count * 3 / 2 + 8))
        return;
    trace->pieces[trace->count] = piece;
    set_count(trace, trace->count + 1);
    if (trace->store->piece_count > PIECES_MAX)
        store_fit(trace->store, PIECES_MAX - PIECES_MAX / 8, count_pieces);
}

void trace_add_piece(struct trace *trace, const struct piece *piece)
{
    if (!join_to_last(trace, piece))
        append(trace, *piece);
}

void trace_add(struct trace *trace, const struct stretch *stretch)
{
    struct piece piece = {stretch->start_ns, stretch->end_ns, .least = INFINITY, .most = -INFINITY,
                          .gap = true};
    if (isfinite(stretch->value)) {
        piece.known_ns = stretch->end_ns - stretch->start_ns;
        piece.integral = stretch->value * (double)piece.known_ns;
        piece.least = piece.most = stretch->value;
        piece.gap = stretch->gap;
    }
    trace_add_piece(trace, &piece);
}

void trace_cover(struct trace *trace, int64_t start_ns, int64_t end_ns)
{
    while (trace->count > 0 && trace->pieces[trace->count - 1].start_ns >= start_ns)
        set_count(trace, trace->count - 1);
    struct piece *last = trace->count ? &trace->pieces[trace->count - 1] : NULL;
    int64_t from_ns = last ? greater_ns(start_ns, last->end_ns) : start_ns;
    if (last && start_ns < lesser_ns(from_ns, trace->solid_ns)) {
        /* Where its holes lay is forgotten, so they are taken to be spread evenly. */
        int64_t length_ns = last->end_ns - last->start_ns;
        double share = (double)(lesser_ns(from_ns, trace->solid_ns) - start_ns) / (double)length_ns;
        last->known_ns += (int64_t)(share * (double)(length_ns - last->known_ns));
    }
    if (!last || last->end_ns < start_ns || start_ns < trace->solid_ns)
        trace->solid_ns = start_ns;
    trace_add(trace, &(struct stretch){from_ns, greater_ns(from_ns, end_ns), 1});
}

void trace_clear(struct trace *trace)
{
    set_count(trace, 0);
    set_capacity(trace, 1);
}
