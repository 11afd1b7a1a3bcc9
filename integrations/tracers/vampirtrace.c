/* Plug-in counters for VampirTrace, in version 2 of its interface (vt_plugin_cntr.h). */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "tracer.h"

enum {
    PLUGIN_VERSION = 2,
    PER_HOST = 2,
    POST_MORTEM = 2,
    FLAG_ACCUMULATING = 1 << 0,
    FLAG_ABSOLUTE = 1 << 1,
    FLAG_START = 1 << 2,
    FLAG_LAST = 1 << 4,
    FLAG_DOUBLE = 1 << 9,
};

/* VampirTrace frees the name and the array, but not the unit. */
struct counter_info {
    char *name;
    const char *unit;
    uint32_t flags;
};

struct vampirtrace_info {
    uint32_t version;
    int32_t (*init)(void);
    struct counter_info *(*get_event_info)(const char *token);
    int32_t (*add_counter)(const char *name);
    int32_t (*enable_counter)(int32_t number);
    int32_t (*disable_counter)(int32_t number);
    int32_t (*is_thread_registered)(void);
    int32_t run_per;
    int32_t synch;
    uint64_t (*get_current_value)(int32_t number);
    void (*set_pform_wtime_function)(tool_clock clock);
    uint64_t (*get_all_values)(int32_t number, struct point **points);
    void (*set_callback_function)(void);
    void (*finalize)(void);
    uint64_t reserved[100];
};

/* Nor does it free the points, and it asks for all counters before it reads any. */
static struct curve *curves;
static size_t curve_count;

/* Only one process of a host comes here. Failing would abort it, as would failing to add. */
static int32_t init(void)
{
    tracer_initialize();
    tracer_open();
    return 0;
}

static void finalize(void)
{
    for (size_t i = 0; i < curve_count; i++)
        free(curves[i].points);
    free(curves);
    curves = NULL;
    curve_count = 0;
    tracer_finalize();
}

static struct counter_info *get_event_info(const char *token)
{
    size_t count;
    const struct offer *offers = tracer_select(token, &count);
    struct counter_info *list = calloc(count + 1, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        bool power = offers[i].quantity == QUANTITY_POWER;
        uint32_t kind = power ? FLAG_ABSOLUTE | FLAG_LAST : FLAG_ACCUMULATING | FLAG_START;
        list[i] = (struct counter_info){strdup(offers[i].name), offer_unit(&offers[i]),
                                        kind | FLAG_DOUBLE};
    }
    return list;
}

static int32_t enable_counter(int32_t number)
{
    (void)number;
    tracer_start();
    return 0;
}

static uint64_t get_all_values(int32_t number, struct point **points)
{
    /* NULL would make VampirTrace drop the counters of all plug-ins. */
    static struct point none;
    *points = &none;
    struct curve *curve = ARRAY_ADD(curves, curve_count);
    if (!curve) {
        tracer_say("a counter has no samples: out of memory");
        return 0;
    }
    *curve = tracer_curve(number);
    if (curve->points)
        *points = curve->points;
    return curve->count;
}

struct vampirtrace_info get_info(void)
{
    return (struct vampirtrace_info){
        .version = PLUGIN_VERSION,
        .init = init,
        .get_event_info = get_event_info,
        .add_counter = tracer_add,
        .enable_counter = enable_counter,
        .run_per = PER_HOST,
        .synch = POST_MORTEM,
        .set_pform_wtime_function = tracer_set_clock,
        .get_all_values = get_all_values,
        .finalize = finalize,
    };
}
