/* Shapes one channel's steps as they are drawn, and passes them to its curve and to the total. */
#pragma once

#include "report/html/total.h"
#include "report/step.h"

/* Zero it, and set the first four. */
struct route {
    struct curve *curve; /* NULL if it is left out */
    struct total *total; /* NULL if it has no part in one */
    size_t addend;       /* its number there */
    int64_t axis_ns;

    struct stretch held; /* it may yet be joined with the next */
    int64_t end_ns;      /* of all that was passed on */
    struct bytes *output;
    char apart[128]; /* from the next channel's, which another core may be writing */
};

/* It touches only the route and the output, which is for route_draw. */
void route_add(struct route *route, const struct step *step, const struct span *span,
               struct bytes *output);
void route_draw(const struct route *route, const struct bytes *output);

/* Draws what it still holds. Returns false if memory ran out. */
bool route_finish(struct route *route);
