/*
 * Where an archive goes. It is NAME.otf2, NAME.def, NAME.marker and the folder NAME. It is written
 * in a folder of its own, and moved once it is whole.
 */
#pragma once

#include <limits.h>

#include "base/error.h"

#define SITE_CREATOR "joules "

struct site {
    char folder[PATH_MAX];
    char name[NAME_MAX + 1];
    bool made_folder;
    char draft[PATH_MAX]; /* the folder to write in */
};

/*
 * `path` is NAME.otf2, or else a folder for traces.otf2. Only an archive of joules' own is
 * replaced. After success, the caller closes the site.
 */
bool site_open(struct site *site, const char *path, struct error *error);

/* Moves the draft into place if it is whole, and removes it otherwise. Returns whether it moved. */
bool site_close(struct site *site, bool whole, struct error *error);
