#include "sensor/probe.h"

#include "base/array.h"
#include "base/text.h"

void probes_add(struct probes *probes, struct probe probe)
{
    struct probe *slot = probe.metric_count ? ARRAY_ADD(probes->items, probes->count) : NULL;
    if (slot)
        *slot = probe;
    else
        probe.close(probe.state);
}

struct metric level_metric(const char *device, struct level level, const char *source)
{
    struct metric metric = {.scale = level.scale};
    text_set(metric.name, sizeof metric.name, "%s.%s", device, level.name);
    text_set(metric.unit, sizeof metric.unit, "%s", level.unit);
    text_set(metric.source, sizeof metric.source, "%s", source);
    return metric;
}
