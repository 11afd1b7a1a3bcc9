/* A summary, or a host's list of channels, in each format. */
#pragma once

#include <stdio.h>

#include "report/functions.h"
#include "report/replay.h"

/* For a format that shows the timeline too. `seen` is the observer's context. */
struct viewer {
    bool (*open)(struct observer *observer, const struct recording *recording);
    bool (*write)(FILE *stream, const struct summary *summary, void *seen); /* which may be NULL */
    void (*close)(void *seen);
};

/* These return false if memory ran out. Errors in writing are left in the stream. */
struct format {
    const char *name;
    const char *extension;
    bool (*summary)(FILE *stream, const struct summary *summary);
    bool (*inventory)(FILE *stream, const struct inventory *inventory, struct coverage coverage);
    const struct viewer *viewer; /* in place of both */
    const char *lacks;           /* what this build would have needed for it, or NULL */
    /* If it is set, the format holds only a part of a summary, and this says whether it is there.
     */
    bool (*check)(const struct summary *summary, struct error *error);
};

extern const struct format text_format;
extern const struct format json_format;
extern const struct format csv_format;
extern const struct format html_format;
extern const struct format folded_format;

/* A summary on its way into a format. Zero it, and set `format`. */
struct rendering {
    const struct format *format;
    int64_t max_lag_ns;
    void *seen;
    struct functions functions;
};

/*
 * As replay_recording, with the functions, which last as long as the rendering. A summary can be
 * written without it, and then has no timeline.
 */
bool rendering_replay(struct rendering *rendering, const struct recording *recording,
                      struct summary *summary, struct error *error);
bool rendering_write(const struct rendering *rendering, FILE *stream,
                     const struct summary *summary);
void rendering_free(struct rendering *rendering);

/* What a channel's figures will rest on. */
static inline enum method channel_method(const struct channel *channel)
{
    if (channel->estimated)
        return METHOD_ESTIMATED;
    return channel->count_joules > 0 ? METHOD_COUNTER : METHOD_INTEGRATED;
}

static inline const char *region_method(const struct summary_region *region)
{
    if (!region->figure.resolved)
        return "unresolved";
    return region->regressed ? "regressed" : "interpolated";
}

/* NULL if it has no charge. */
static inline const char *region_charged_by(const struct summary_region *region)
{
    if (isnan(region->charged_joules))
        return NULL;
    return region->charge_regressed ? "regression" : "time";
}
