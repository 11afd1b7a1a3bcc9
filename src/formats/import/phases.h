/* Named stretches and marks that become a recording's regions after the fact. */
#pragma once

#include "formats/import/lines.h"
#include "formats/import/options.h"
#include "recording/events.h"
#include "recording/reader.h"

struct phase {
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t order; /* in which it was given */
    bool is_mark;
};

/* A zeroed struct is empty. */
struct phases {
    struct phase *items;
    size_t count;
    struct names names;
};

/* Returns the new phase, or NULL with an error that names the line. */
struct phase *phases_add(struct phases *phases, const char *name, int64_t start_ns, int64_t end_ns,
                         struct lines *lines);
void phases_free(struct phases *phases);

/* How the times in a file of phases are put on a recording's axis. */
struct phase_clock {
    int64_t start_ns; /* what a log that knows no Unix time calls its start */
    enum date_order dates;
};

/* Adds the file's phases, with their times on the recording's axis. */
bool phases_read(struct phases *phases, const char *path, const struct recording *recording,
                 struct phase_clock clock, struct notes *notes, struct error *error);

/* Gives each host the phases, whose times are on the axis. Changes their order. */
bool phases_join(struct phases *phases, struct recording *recording, struct error *error);
