#include "report/moves.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/thread.h"
#include "report/tour.h"

#define BATCH ((size_t)1 << 17)

struct reader {
    const struct tree *known;
    struct tree tree;
    const struct region **namesakes; /* in the known tree, by the number in this one */
    size_t namesake_count;
    struct move *moves;
    size_t count;
    int64_t due_ns; /* 0 once there is a reason to stop */

    /* These are the thread's while it runs. */
    take_moves *take;
    void *context;
    struct move *handed;
    bool wanted;

    pthread_t thread;
    bool running;
};

static const struct region *namesake(struct reader *reader, const struct region *region)
{
    if (region->number < reader->namesake_count)
        return reader->namesakes[region->number];
    const struct region *parent =
        region->depth > 1 ? reader->namesakes[region->parent->number] : &reader->known->root;
    const struct region **slot = ARRAY_ADD(reader->namesakes, reader->namesake_count);
    reader->tree.out_of_memory |= !slot;
    return slot ? *slot = parent ? tree_find(reader->known, parent, region->name) : NULL : NULL;
}

static void *take_handed(void *context)
{
    struct reader *reader = context;
    reader->wanted = reader->take(reader->context, reader->handed, BATCH);
    return NULL;
}

/* Returns whether more are wanted. */
static bool wait_for_taker(struct reader *reader)
{
    if (reader->running)
        pthread_join(reader->thread, NULL);
    reader->running = false;
    return reader->wanted;
}

static void hand_over(struct reader *reader)
{
    reader->count = 0;
    if (!wait_for_taker(reader)) {
        reader->due_ns = 0;
        return;
    }
    struct move *full = reader->moves;
    reader->moves = reader->handed;
    reader->handed = full;
    reader->running = thread_start(&reader->thread, take_handed, reader, &(struct error){0});
    if (!reader->running)
        take_handed(reader);
}

static void on_move(void *context, const struct region *region, int64_t entered_ns, int64_t time_ns,
                    bool leaves)
{
    struct reader *reader = context;
    if (reader->tree.out_of_memory || !(region = namesake(reader, region)))
        return;
    reader->moves[reader->count++] = (struct move){region, entered_ns, time_ns, leaves};
    if (reader->count == BATCH)
        hand_over(reader);
}

static bool stop(void *context, int64_t time_ns)
{
    (void)context;
    (void)time_ns;
    return false;
}

bool moves_read(const struct supply *supply, const struct host *host, const struct summary *summary,
                take_moves *take, void *context, struct error *error)
{
    struct move *room = malloc(2 * BATCH * sizeof *room);
    if (!room)
        return fail_memory(error);
    struct reader reader = {&summary->tree,         {.on_move = on_move, .context = &reader},
                            .moves = room,          .due_ns = INT64_MAX,
                            .take = take,           .context = context,
                            .handed = room + BATCH, .wanted = true};
    struct tour tour;
    bool ok = tour_open(&tour, supply, host, error) &&
              tour_run(&tour, &reader.tree, summary->run_count,
                       &(struct escort){&reader.due_ns, stop, NULL});
    tour_close(&tour);
    if (wait_for_taker(&reader) && ok && reader.count > 0)
        take(context, reader.moves, reader.count);
    ok = reader.tree.out_of_memory ? fail_memory(error) : ok || !reader.wanted;
    tree_free(&reader.tree);
    free(reader.namesakes);
    free(room);
    return ok;
}
