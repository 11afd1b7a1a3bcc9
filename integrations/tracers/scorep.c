/* A metric plug-in for Score-P, in version 1 of its interface (SCOREP_MetricPlugins.h). */
#include <stdlib.h>
#include <string.h>

#include "tracer.h"

enum {
    PLUGIN_VERSION = 1,
    PER_HOST = 2,
    ASYNCHRONOUS = 3,
    MODE_ACCUMULATED_START = 0,
    MODE_ABSOLUTE_LAST = 5,
    VALUE_DOUBLE = 2,
    BASE_DECIMAL = 1,
    SYNCHRONIZE_END = 2,
};

/* Score-P may free every pointer, and the array. */
struct properties {
    char *name;
    char *description;
    uint32_t mode;
    uint32_t value_type;
    uint32_t base;
    int64_t exponent;
    char *unit;
};

struct scorep_info {
    uint32_t plugin_version;
    uint32_t run_per;
    uint32_t sync;
    uint64_t delta_t;
    int32_t (*initialize)(void);
    void (*finalize)(void);
    struct properties *(*get_event_info)(const char *token);
    int32_t (*add_counter)(const char *name);
    void (*synchronous_reads[2])(void);
    void (*set_clock_function)(tool_clock clock);
    uint64_t (*get_all_values)(int32_t number, struct point **points);
    void (*synchronize)(bool responsible, uint32_t mode);
    uint64_t reserved[92];
};

/* What the user may have left undone, which would otherwise only give an empty trace. */
static const char *omission;

/* Every rank comes here, before it is known which one measures for the host. */
static int32_t initialize(void)
{
    tracer_initialize();
    omission = "no metric is selected; set SCOREP_METRIC_JOULES_PLUGIN=total, for example";
    return 0;
}

static void finalize(void)
{
    if (omission)
        tracer_say("%s", omission);
    tracer_finalize();
}

/* NULL would abort the program, so a token that matches nothing gets an empty list. */
static struct properties *get_event_info(const char *token)
{
    omission = NULL;
    size_t count;
    const struct offer *offers = tracer_select(token, &count);
    struct properties *list = calloc(count + 1, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        bool power = offers[i].quantity == QUANTITY_POWER;
        list[i] = (struct properties){
            .name = strdup(offers[i].name),
            .description = strdup(offers[i].description),
            .mode = power ? MODE_ABSOLUTE_LAST : MODE_ACCUMULATED_START,
            .value_type = VALUE_DOUBLE,
            .base = BASE_DECIMAL,
            .unit = strdup(offer_unit(&offers[i])),
        };
    }
    return list;
}

static int32_t add_counter(const char *name)
{
    int32_t number = tracer_add(name);
    if (number >= 0)
        omission = "Score-P took no samples; set SCOREP_ENABLE_TRACING=true and "
                   "SCOREP_ENABLE_PROFILING=false";
    return number;
}

/* At the end, even the rank that measured is not responsible if another thread calls exit. */
static void synchronize(bool responsible, uint32_t mode)
{
    if (mode == SYNCHRONIZE_END)
        tracer_stop();
    else if (responsible)
        tracer_start();
}

static uint64_t get_all_values(int32_t number, struct point **points)
{
    omission = NULL;
    struct curve curve = tracer_curve(number);
    *points = curve.points;
    return curve.count;
}

struct scorep_info SCOREP_MetricPlugin_joules_plugin_get_info(void)
{
    return (struct scorep_info){
        .plugin_version = PLUGIN_VERSION,
        .run_per = PER_HOST,
        .sync = ASYNCHRONOUS,
        .initialize = initialize,
        .finalize = finalize,
        .get_event_info = get_event_info,
        .add_counter = add_counter,
        .set_clock_function = tracer_set_clock,
        .get_all_values = get_all_values,
        .synchronize = synchronize,
    };
}
