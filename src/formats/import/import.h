/* Turns another tool's log into a temporary recording, so that nothing else need know of logs. */
#pragma once

#include "formats/import/options.h"
#include "recording/reader.h"

/* `path` may be a pipe, or "-". The caller closes the recording on failure too. */
bool import_log(struct recording *recording, const char *path, const struct import_options *options,
                struct notes *notes, struct error *error);

/* Adds the phases in a file to a recording that joules made. */
bool import_phases(struct recording *recording, const struct import_options *options,
                   struct notes *notes, struct error *error);
