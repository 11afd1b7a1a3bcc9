/* What the page draws over time, gathered while the recording is replayed. */
#pragma once

#include <jansson.h>

#include "report/html/route.h"
#include "report/replay.h"

/* What is drawn at most, over all hosts. */
#define POWER_LINES_MAX 256
#define METRIC_LINES_MAX 256
#define REGION_LINES_MAX 2000
#define MARK_CELLS 500

/* Each line's label is the object in which the page gets it. */
struct power_line {
    json_t *label;
    struct curve curve;
};

struct metric_trace {
    json_t *label;
    struct trace *trace;
};

struct region_line {
    size_t host;
    size_t region; /* its number in the tree */
    struct trace *trace;
};

struct scene {
    struct store store;
    int64_t start_unix_ns;
    bool several_hosts;
    json_t *hosts;
    json_t *spans;
    json_t *marks;
    bool marked[MARK_CELLS + 1];
    struct power_line powers[POWER_LINES_MAX];
    size_t power_count;
    struct metric_trace metrics[METRIC_LINES_MAX];
    size_t metric_count;
    struct region_line regions[REGION_LINES_MAX];
    size_t region_count;
    struct {
        json_int_t channels, totals, metrics, regions, marks;
    } left_out;

    /* Of the current host. */
    size_t host;
    int64_t axis_ns;
    size_t first_power;
    const struct span *host_spans;
    struct route *routes;
    size_t route_count;
    struct total total;
    struct trace *region_traces[REGIONS_MAX];
    bool region_seen[REGIONS_MAX];
};

/* Makes a scene the observer's context. Returns false if memory ran out. */
bool scene_open(struct observer *observer, const struct recording *recording);

/* Ends the current host. Call it when the replay is over. */
void scene_finish(struct scene *scene);

/* Takes the observer's context. */
void scene_free(void *context);
