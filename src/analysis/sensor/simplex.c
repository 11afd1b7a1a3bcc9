#include "analysis/sensor/simplex.h"

#include <string.h>

#define ROUNDS_MAX 200
#define TOLERANCE 1e-5

struct vertex {
    double point[SIMPLEX_MAX];
    double cost;
};

/* The point that lies `share` of the way from one to the other. */
static struct vertex between(const struct objective *objective, const struct vertex *from,
                             const struct vertex *to, double share)
{
    struct vertex vertex = {0};
    for (size_t i = 0; i < objective->size; i++)
        vertex.point[i] = from->point[i] + share * (to->point[i] - from->point[i]);
    vertex.cost = objective->cost(objective->context, vertex.point);
    return vertex;
}

static void order(struct vertex *vertices, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct vertex moved = vertices[i];
        size_t place = i;
        for (; place > 0 && vertices[place - 1].cost > moved.cost; place--)
            vertices[place] = vertices[place - 1];
        vertices[place] = moved;
    }
}

static void improve(const struct objective *objective, struct vertex *vertices)
{
    size_t size = objective->size;
    struct vertex *worst = &vertices[size];
    struct vertex centre = {0};
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++)
            centre.point[j] += vertices[i].point[j] / (double)size;
    }
    struct vertex mirrored = between(objective, &centre, worst, -1);
    if (mirrored.cost < vertices->cost) {
        struct vertex further = between(objective, &centre, worst, -2);
        *worst = further.cost < mirrored.cost ? further : mirrored;
        return;
    }
    if (mirrored.cost < worst[-1].cost) {
        *worst = mirrored;
        return;
    }
    struct vertex nearer =
        between(objective, &centre, worst, mirrored.cost < worst->cost ? -0.5 : 0.5);
    if (nearer.cost < worst->cost && nearer.cost <= mirrored.cost) {
        *worst = nearer;
        return;
    }
    for (size_t i = 1; i <= size; i++)
        vertices[i] = between(objective, vertices, &vertices[i], 0.5);
}

double simplex_minimise(const struct objective *objective, double *point, double step)
{
    size_t size = objective->size;
    struct vertex vertices[SIMPLEX_MAX + 1] = {0};
    for (size_t i = 0; i <= size; i++) {
        memcpy(vertices[i].point, point, size * sizeof *point);
        if (i > 0)
            vertices[i].point[i - 1] += step;
        vertices[i].cost = objective->cost(objective->context, vertices[i].point);
    }
    order(vertices, size + 1);
    /* Two vertices either side of the minimum cost the same, so one calm round proves nothing. */
    for (int round = 0, calm = 0; size && round < ROUNDS_MAX && calm < 3; round++) {
        improve(objective, vertices);
        order(vertices, size + 1);
        calm = vertices[size].cost - vertices->cost <= TOLERANCE * vertices->cost ? calm + 1 : 0;
    }
    memcpy(point, vertices->point, size * sizeof *point);
    return vertices->cost;
}
