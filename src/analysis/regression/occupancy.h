/* How much time threads have spent in a region, and how many calls they made, up to any moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A call counts by the part of it that has passed. */
struct amount {
    double seconds;
    double calls;
};

/* Until it is settled, `sum` holds by how much the rates change there. */
struct knot {
    double time;
    struct amount sum;
};

/* A zeroed struct is empty. */
struct occupancy {
    struct knot *knots;
    size_t count;
    size_t capacity;
    size_t settled;
    struct amount rate; /* after the last settled knot */
};

/* A thread enters (1) or leaves (-1). Returns false if memory ran out. */
bool occupancy_move(struct occupancy *occupancy, double time, double threads);

/* The thread that has just left made a call from `start` on, which must not be settled yet. */
void occupancy_call(struct occupancy *occupancy, double start);

/* Makes the time up to this one ready to be read. */
void occupancy_settle(struct occupancy *occupancy, double time);

/* Drops the settled knots that no time from this one on needs. */
void occupancy_forget(struct occupancy *occupancy, double time);

/* Drops settled knots that lie closer together than this, and so evens out what lay between. */
void occupancy_thin(struct occupancy *occupancy, double grain);

/* A reader's place. A zeroed struct will do, and reading is fastest in order of time. */
struct bookmark {
    size_t next; /* the first knot after the time that was read */
    bool filtering;
    double time;
    struct amount filtered_rate;
};

/* Hundreds are read by turns, which is more than a processor foresees. */
static inline void occupancy_prefetch(const struct occupancy *occupancy,
                                      const struct bookmark *mark)
{
    for (size_t i = mark->next; i < mark->next + 12 && i < occupancy->settled; i += 3)
        __builtin_prefetch(&occupancy->knots[i]);
}

/* Whether no thread was in it between two times. The mark is left at the first. */
bool occupancy_is_empty(const struct occupancy *occupancy, struct bookmark *mark, double from,
                        double to);

/* The mean over a time around this one, which may have no width. */
struct amount occupancy_mean(const struct occupancy *occupancy, struct bookmark *mark, double time,
                             double width);

/* As it comes out of a first-order filter. */
struct amount occupancy_filtered(const struct occupancy *occupancy, struct bookmark *mark,
                                 double time, double tau);
