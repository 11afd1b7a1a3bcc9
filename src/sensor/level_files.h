/* A probe of levels that the kernel shows in files. */
#pragma once

#include "sensor/probe.h"

enum level_merge {
    LEVEL_MEAN,
    LEVEL_HIGHEST,
};

struct level_file {
    int descriptor;
    size_t metric;
    enum level_merge merge;
};

/* A zeroed struct is empty. */
struct level_files {
    struct metric *metrics;
    size_t metric_count;
    struct level_file *files; /* those of one metric stand together */
    size_t file_count;
};

/*
 * Opens the file without reading it, and returns whether that worked. If the metric has the name of
 * the one before, the two become one.
 */
bool level_files_add(struct level_files *files, const struct metric *metric, enum level_merge merge,
                     const char *directory, const char *name);

/* Takes over the files. */
void level_files_finish(const struct level_files *files, int64_t min_interval_ns,
                        struct probes *probes);
