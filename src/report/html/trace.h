/*
 * Values over time, in bounded memory. A trace holds every value until its store is full. Then the
 * largest traces join neighbours into pieces that keep the mean and both extremes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times are on the recording's axis. */
struct stretch {
    int64_t start_ns;
    int64_t end_ns;
    double value; /* NAN if unknown */
    bool gap;     /* the value is unknown, or may not be whole */
};

struct piece {
    int64_t start_ns;
    int64_t end_ns;
    int64_t known_ns;
    double integral; /* of the value, over `known_ns` */
    double least;
    double most;
    bool gap;
};

struct trace {
    struct store *store;
    struct piece *pieces;
    size_t count;
    size_t capacity;
    int64_t grain_ns;    /* short pieces that start in one cell of this length are joined */
    int64_t cell_end_ns; /* of the last piece */
    size_t weight;       /* its claim on the store, beside the others' */
    size_t size;         /* as the store last measured it */
    int64_t solid_ns;    /* of presence: there is no hole from here to the end */
    bool presence;       /* it says only when something was there */
};

/* A zeroed struct is empty. It must not move once it has traces. */
struct store {
    int64_t length_ns; /* of the axis */
    struct trace **traces;
    size_t count;
    size_t piece_count;
    bool out_of_memory;
};

/* The store owns it. Returns NULL if memory ran out. */
struct trace *store_add(struct store *store, size_t weight);

/* Makes traces coarser until their sizes add up to no more than `limit`. */
void store_fit(struct store *store, size_t limit, size_t (*measure)(const struct trace *));
void store_free(struct store *store);

/* These come in order of time. */
void trace_add_piece(struct trace *trace, const struct piece *piece);
void trace_add(struct trace *trace, const struct stretch *stretch);

/* For a trace of presence. These times may overlap, and come in order of their ends. */
void trace_cover(struct trace *trace, int64_t start_ns, int64_t end_ns);

void trace_clear(struct trace *trace);
