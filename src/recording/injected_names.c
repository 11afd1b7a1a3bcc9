#include "recording/injected_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recording/feed.h"

/* A prime, as the addresses that choose a slot are aligned. */
#define RECENT_NAMES 1021

static bool rename_to(struct injected_name *name, const char *text, const char *suffix)
{
    char *renamed;
    if (asprintf(&renamed, "%s%s", text, suffix) < 0)
        return false;
    free(name->text);
    name->text = renamed;
    return true;
}

static bool name_gpu(const struct recording *recording, struct injected_name *name)
{
    for (size_t i = 0; i < recording->count; i++) {
        const struct inventory *inventory = &recording->parts[i].inventory;
        for (size_t j = 0; j < inventory->channel_count; j++) {
            if (strcmp(inventory->channels[j].id, name->text) == 0)
                return rename_to(name, inventory->channels[j].name, "");
        }
    }
    return true;
}

/* Whoever reads the events later finds any damage in them again, and reports it. */
static bool gather_own_names(const struct part *part, struct names *own)
{
    struct feed feed;
    struct error error;
    const struct event *event;
    const char *recent[RECENT_NAMES] = {0};
    bool ok = feed_open(&feed, &(struct host){part, 1}, &error);
    while (ok && feed_next(&feed, &event, &error) == CHUNK_FOUND) {
        const char **slot = &recent[(uintptr_t)event->text % RECENT_NAMES];
        if (event_enters(event) && *slot != event->text)
            ok = names_intern(own, *slot = event->text, SIZE_MAX) != NULL;
    }
    feed_close(&feed);
    return ok;
}

static bool settle(const struct recording *recording, struct names *own, struct injected_name *name)
{
    bool ok = !name->of_gpu || name_gpu(recording, name);
    while (ok && names_intern(own, name->text, 0))
        ok = rename_to(name, name->text, " (injected)");
    return ok;
}

bool injected_names_settle(struct recording *recording)
{
    bool any = false;
    for (size_t i = 0; i < recording->count; i++)
        any |= recording->parts[i].injected.name_count > 0;
    struct names own = {0};
    bool ok = true;
    for (size_t i = 0; any && ok && i < recording->count; i++)
        ok = gather_own_names(&recording->parts[i], &own);
    for (size_t i = 0; i < recording->count; i++) {
        struct injected *injected = &recording->parts[i].injected;
        for (size_t j = 0; ok && j < injected->name_count; j++)
            ok = settle(recording, &own, &injected->names[j]);
    }
    names_free(&own);
    return ok;
}
