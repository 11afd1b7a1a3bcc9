#include "report/render.h"

static bool replay_regions(struct rendering *rendering, const struct recording *recording,
                           struct summary *summary, struct error *error)
{
    const struct viewer *viewer = rendering->format->viewer;
    struct inquiry inquiry = {.max_lag_ns = rendering->max_lag_ns};
    if (!viewer)
        return replay_recording(recording, summary, &inquiry, error);
    if (!viewer->open(&inquiry.observer, recording))
        return fail_memory(error);
    bool ok = replay_recording(recording, summary, &inquiry, error);
    if (ok)
        rendering->seen = inquiry.observer.context;
    else
        viewer->close(inquiry.observer.context);
    return ok;
}

bool rendering_replay(struct rendering *rendering, const struct recording *recording,
                      struct summary *summary, struct error *error)
{
    return replay_regions(rendering, recording, summary, error) &&
           functions_replay(&rendering->functions, recording, rendering->max_lag_ns, summary,
                            error);
}

bool rendering_write(const struct rendering *rendering, FILE *stream, const struct summary *summary)
{
    const struct format *format = rendering->format;
    return format->viewer ? format->viewer->write(stream, summary, rendering->seen)
                          : format->summary(stream, summary);
}

void rendering_free(struct rendering *rendering)
{
    if (rendering->seen)
        rendering->format->viewer->close(rendering->seen);
    functions_free(&rendering->functions);
}
