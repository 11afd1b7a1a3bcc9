/* Walks through a recording for formats that draw it: curves, and regions that nest on rows. */
#pragma once

#include "formats/export/series.h"
#include "formats/export/story.h"

/*
 * `context` is the format's own. It fails by failing the job. Groups and rows have numbers from 0
 * on each host, and are announced in that order before they are used.
 */
struct trace_format {
    size_t rows_max; /* on one host */
    void *(*open)(struct export_job *job);
    void (*begin_host)(void *context, const struct export_host *host);

    /* The name lasts until the series ends. */
    void (*begin_series)(void *context, const struct series *series, const char *name,
                         const char *description);
    /* The height holds from then on, and is NAN if unknown. The sum is of all values before. */
    void (*point)(void *context, int64_t time_ns, double height, double sum);
    void (*gap)(void *context, const struct series_sample *sample);
    /* `height` is the last one, which ends here. */
    void (*end_series)(void *context, int64_t time_ns, double height, double sum);

    void (*group)(void *context, const char *name);
    void (*row)(void *context, size_t group, const char *name);
    void (*act)(void *context, size_t row, const struct act *act);

    void (*end_host)(void *context);
    void (*close)(void *context);
};

bool trace_write(struct export_job *job, const struct trace_format *format);
