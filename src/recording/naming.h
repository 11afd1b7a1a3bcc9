/* Names for people, from the addresses of parallel regions and the symbols of kernels. */
#pragma once

#include "base/demangle.h"
#include "recording/injected.h"
#include "region/pool.h"

#define SOURCE_FUNCTION_SIZE 512

/* Where a parallel region is in a program's source. What is unknown is empty, or 0. */
struct source_line {
    uint64_t address;
    bool of_caller; /* it is only that of a call which leads to the region */
    char function[SOURCE_FUNCTION_SIZE];
    char file[256];
    int line;
};

/* What the module `lines`, which needs libdw, exports. */
struct line_finder {
    void *(*open)(const char *path); /* NULL on failure */
    void (*find)(void *opened, uint64_t address, struct source_line *found);
    void (*close)(void *opened);
};

/* Zero it, and set `notes`. */
struct naming {
    struct notes *notes;
    const struct line_finder *finder;
    bool sought_finder;
    void *opened;
    char opened_path[EVENT_TEXT_MAX + 1];
    struct demangler demangler;
    bool sought_demangler;
};

/* What can be said of a guest's text at no cost: that text itself, or `name`. */
const char *naming_first(enum name_kind kind, const char *text, char name[EVENT_TEXT_MAX + 1]);

/* Returns false if it has nothing better. */
bool naming_improve(struct naming *naming, enum name_kind kind, const char *text,
                    char name[EVENT_TEXT_MAX + 1]);

void naming_finish(struct naming *naming);
