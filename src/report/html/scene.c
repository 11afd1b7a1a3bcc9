#include "report/html/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "recording/metric_line.h"
#include "report/html/excerpt.h"
#include "report/json.h"

#define METRIC_WEIGHT 3
#define REGION_WEIGHT 2

static void keep(struct scene *scene, json_t *array, json_t *item)
{
    scene->store.out_of_memory |= !excerpt_append(array, item);
}

static struct curve *add_power_line(struct scene *scene, const char *name, const char *component,
                                    bool estimated, bool in_total)
{
    if (scene->power_count == POWER_LINES_MAX)
        return NULL;
    struct power_line *line = &scene->powers[scene->power_count];
    if (!curve_open(&line->curve, &scene->store))
        return NULL;
    line->label = json_pack("{sI so ss sb sb}", "host", (json_int_t)scene->host, "name",
                            json_maker.text(name), "component", component, "estimated", estimated,
                            "in_total", in_total);
    scene->power_count++;
    return &line->curve;
}

static bool add_channels(struct scene *scene, const struct host *host)
{
    const struct inventory *inventory = &host->inventory;
    scene->routes = calloc(inventory->channel_count, sizeof *scene->routes);
    if (!scene->routes)
        return false;
    size_t addends = 0;
    for (size_t i = 0; i < inventory->channel_count; i++)
        addends += inventory->channels[i].in_total;
    /* The totals are the only rows that show all hosts at once. */
    struct curve *sum =
        addends > (scene->several_hosts ? 0 : 1)
            ? add_power_line(scene, "total", "total", host->coverage.estimated, true)
            : NULL;
    for (size_t i = 0, addend = 0; i < inventory->channel_count; i++) {
        const struct channel *channel = &inventory->channels[i];
        scene->routes[scene->route_count++] =
            (struct route){.total = sum && channel->in_total ? &scene->total : NULL,
                           .addend = addend,
                           .axis_ns = host->axis_ns};
        addend += channel->in_total;
        const char *component = component_name(channel->component);
        scene->routes[i].curve =
            add_power_line(scene, channel->name, component, channel->estimated, channel->in_total);
        scene->left_out.channels += !scene->routes[i].curve;
    }
    return !sum || total_open(&scene->total, sum, addends);
}

/* A count is drawn as a rate. */
static bool trace_metric(struct trace *trace, const struct host *host,
                         const struct host_metric *source, struct error *error)
{
    struct metric_line line = metric_line_open(host, source);
    struct metric_step step;
    enum chunk_status status;
    while ((status = metric_line_next(&line, &step, error)) == CHUNK_FOUND) {
        struct stretch stretch = {greater_ns(step.start_ns, host->start_ns) + host->axis_ns,
                                  lesser_ns(step.end_ns, host->end_ns) + host->axis_ns, step.value};
        if (source->metric->counted)
            stretch.value /= ns_to_seconds(step.end_ns - step.start_ns);
        if (stretch.end_ns > stretch.start_ns)
            trace_add(trace, &stretch);
    }
    metric_line_close(&line);
    return status != CHUNK_FAILED;
}

static bool is_ever_other_than_zero(const struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->pieces[i].most > 0 || trace->pieces[i].least < 0)
            return true;
    }
    return false;
}

static bool add_metrics(struct scene *scene, const struct host *host, struct error *error)
{
    for (size_t i = 0; i < host->metric_count; i++) {
        if (scene->metric_count == METRIC_LINES_MAX) {
            scene->left_out.metrics++;
            continue;
        }
        const struct host_metric *source = &host->metrics[i];
        const struct metric *metric = source->metric;
        struct metric_trace *line = &scene->metrics[scene->metric_count];
        if (!line->trace && !(line->trace = store_add(&scene->store, METRIC_WEIGHT)))
            return fail_memory(error);
        if (!trace_metric(line->trace, host, source, error))
            return false;
        if (!is_ever_other_than_zero(line->trace)) {
            trace_clear(line->trace);
            continue;
        }
        const struct header *writer = &source->part->header;
        line->label = json_pack("{sI so so sb sI sI}", "host", (json_int_t)scene->host, "name",
                                json_maker.text(metric->name), "unit",
                                json_maker.text(metric->unit), "counted", metric->counted, "rank",
                                (json_int_t)writer->rank, "process", (json_int_t)writer->process);
        scene->metric_count++;
    }
    return true;
}

static void add_spans(struct scene *scene, const struct host *host)
{
    for (size_t i = 0; i < host->span_count; i++) {
        const struct span *span = &host->spans[i];
        if (span->start_ns)
            keep(scene, scene->spans,
                 json_pack("{sI sI sf sf}", "host", (json_int_t)scene->host, "number",
                           (json_int_t)i, "start", ns_to_seconds(span->start_ns + host->axis_ns),
                           "end", ns_to_seconds(span->end_ns + host->axis_ns)));
    }
}

void scene_finish(struct scene *scene)
{
    for (size_t i = 0; i < scene->route_count; i++)
        scene->store.out_of_memory |= !route_finish(&scene->routes[i]);
    scene->route_count = 0;
    struct curve *sum = scene->total.curve;
    bool sum_failed = scene->total.failed;
    total_close(&scene->total);
    int64_t finest_ns = INT64_MAX;
    for (size_t i = scene->first_power; i < scene->power_count; i++) {
        struct power_line *line = &scene->powers[i];
        if (&line->curve == sum)
            continue;
        curve_close(&line->curve, 0);
        if (line->curve.step_ns && json_is_true(json_object_get(line->label, "in_total")))
            finest_ns = lesser_ns(finest_ns, line->curve.step_ns);
    }
    if (sum)
        curve_close(sum, finest_ns < INT64_MAX ? finest_ns : 0);
    if (sum && sum_failed) {
        trace_clear(sum->trace);
        scene->left_out.totals++;
    }
    scene->first_power = scene->power_count;
    free(scene->routes);
    scene->routes = NULL;
}

static bool on_host(void *context, const struct host *host, struct error *error)
{
    struct scene *scene = context;
    scene->host += scene->routes != NULL;
    scene_finish(scene);
    scene->axis_ns = host->axis_ns;
    scene->host_spans = host->spans;
    for (size_t i = 0; i < REGIONS_MAX; i++) {
        scene->region_traces[i] = NULL;
        scene->region_seen[i] = false;
    }
    if (scene->power_count < POWER_LINES_MAX) {
        keep(scene, scene->hosts, json_maker.text(host->name));
        add_spans(scene, host);
    }
    return (add_channels(scene, host) || fail_memory(error)) && add_metrics(scene, host, error);
}

static void on_step(void *context, size_t channel, const struct step *step, struct bytes *output)
{
    struct scene *scene = context;
    route_add(&scene->routes[channel], step, &scene->host_spans[step->span], output);
}

static void on_batch(void *context, size_t channel, const struct bytes *output)
{
    const struct scene *scene = context;
    route_draw(&scene->routes[channel], output);
}

static struct trace *add_region_line(struct scene *scene, size_t number)
{
    bool room = scene->region_count < REGION_LINES_MAX && scene->first_power < POWER_LINES_MAX;
    struct trace *trace = room ? store_add(&scene->store, REGION_WEIGHT) : NULL;
    scene->left_out.regions += !trace;
    if (trace) {
        trace->presence = true;
        scene->regions[scene->region_count++] = (struct region_line){scene->host, number, trace};
    }
    return trace;
}

static void on_visit(void *context, const struct visit *visit)
{
    struct scene *scene = context;
    size_t number = visit->region->number;
    if (!scene->region_seen[number]) {
        scene->region_seen[number] = true;
        scene->region_traces[number] = add_region_line(scene, number);
    }
    if (scene->region_traces[number])
        trace_cover(scene->region_traces[number], visit->start_ns + scene->axis_ns,
                    visit->end_ns + scene->axis_ns);
}

/* Past the first few hundred, a mark is kept only where there is none near it. */
static void on_mark(void *context, const struct event *event)
{
    struct scene *scene = context;
    int64_t time_ns = event->time_ns + scene->axis_ns;
    int64_t cell = lesser_ns(time_ns / (scene->store.length_ns / MARK_CELLS + 1), MARK_CELLS);
    if (json_array_size(scene->marks) >= MARK_CELLS && scene->marked[cell]) {
        scene->left_out.marks++;
        return;
    }
    scene->marked[cell] = true;
    keep(scene, scene->marks,
         json_pack("{sI sf so}", "host", (json_int_t)scene->host, "time", ns_to_seconds(time_ns),
                   "text", json_maker.text(event->text)));
}

bool scene_open(struct observer *observer, const struct recording *recording)
{
    struct scene *scene = calloc(1, sizeof *scene);
    if (!scene)
        return false;
    scene->store.length_ns = recording->length_ns;
    scene->start_unix_ns = recording->start_unix_ns;
    scene->several_hosts = recording->host_count > 1;
    scene->hosts = json_array();
    scene->spans = json_array();
    scene->marks = json_array();
    *observer = (struct observer){.on_host = on_host,
                                  .on_step = on_step,
                                  .on_batch = on_batch,
                                  .on_visit = on_visit,
                                  .on_mark = on_mark,
                                  .context = scene};
    return true;
}

void scene_free(void *context)
{
    struct scene *scene = context;
    scene_finish(scene);
    for (size_t i = 0; i < scene->power_count; i++)
        json_decref(scene->powers[i].label);
    for (size_t i = 0; i < scene->metric_count; i++)
        json_decref(scene->metrics[i].label);
    json_decref(scene->hosts);
    json_decref(scene->spans);
    json_decref(scene->marks);
    store_free(&scene->store);
    free(scene);
}
