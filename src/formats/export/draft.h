/* A file that is written under another name, and takes its own only once it is whole. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/error.h"

struct draft {
    const char *path;
    char target[PATH_MAX]; /* with links followed */
    char name[PATH_MAX];
    FILE *stream;
};

/* After success, the caller closes it. */
bool draft_open(struct draft *draft, const char *path, struct error *error);

/* Returns whether the file is in place. If not, what was there before is as it was. */
bool draft_close(struct draft *draft, bool whole, struct error *error);
