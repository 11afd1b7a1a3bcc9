#include "sensor/registry.h"

#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "sensor/opener.h"
#include "sensor/plugin.h"

extern const struct backend amdsmi_backend;
extern const struct backend battery_backend;
extern const struct backend cray_backend;
extern const struct backend estimate_backend;
extern const struct backend file_backend;
extern const struct backend hwmon_backend;
extern const struct backend ipmi_backend;
extern const struct backend level_zero_backend;
extern const struct backend likwid_backend;
extern const struct backend nvml_backend;
extern const struct backend occ_backend;
extern const struct backend powersensor2_backend;
extern const struct backend powersensor3_backend;
extern const struct backend rapl_backend;
extern const struct backend rocm_smi_backend;
extern const struct backend xeon_phi_backend;

/* Where two read one component, the earlier is used. */
static const struct backend *const backends[] = {
    &rapl_backend,         &likwid_backend,       &nvml_backend, &amdsmi_backend,
    &rocm_smi_backend,     &level_zero_backend,   &occ_backend,  &hwmon_backend,
    &cray_backend,         &xeon_phi_backend,     &ipmi_backend, &battery_backend,
    &powersensor2_backend, &powersensor3_backend, &file_backend, &plugin_backend,
    &estimate_backend,
};

/* Without persistence mode, NVIDIA's driver takes seconds to start each card. */
#define OPEN_TIMEOUT_NS (30 * SECOND_NS)

static const struct backend *find_backend(const char *name, struct error *error)
{
    char known[512] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(backends); i++) {
        if (strcasecmp(backends[i]->name, name) == 0)
            return backends[i];
        text_append(known, sizeof known, "%s, ", backends[i]->name);
    }
    if (plugin_is_known(name))
        return &plugin_backend;
    fail(error, "unknown sensor '%s'; the sensors are %sredfish and auto", name, known);
    return NULL;
}

static int count_meters(const struct discovery *found)
{
    int count = 0;
    for (size_t i = 0; i < found->sensor_count; i++) {
        for (size_t j = 0; j < found->sensors[i].channel_count; j++) {
            int number;
            if (text_numbered(found->sensors[i].channels[j].name, "meter", &number) &&
                number >= count)
                count = number + 1;
        }
    }
    return count;
}

/* Each back end numbers its meters from 0, and no two meters are the same device. */
static void renumber_meter(char *name, int earlier_meters)
{
    char old[CHANNEL_NAME_MAX];
    int number;
    const char *rest = text_numbered(memcpy(old, name, sizeof old), "meter", &number);
    if (rest)
        text_set(name, sizeof old, "meter%d%s", number + earlier_meters, rest);
}

/* What the registry adds to all that one back end found. */
struct label {
    const char *sensor;
    int request;
    int earlier_meters;
    int64_t min_interval_ns;
    int64_t timeout_ns;
};

static void apply_label(struct discovery *fresh, const struct label *label)
{
    for (size_t i = 0; i < fresh->sensor_count; i++) {
        fresh->sensors[i].patience_ns = label->timeout_ns;
        for (size_t j = 0; j < fresh->sensors[i].channel_count; j++) {
            struct channel *channel = &fresh->sensors[i].channels[j];
            text_set(channel->sensor, sizeof channel->sensor, "%s", label->sensor);
            channel->request = label->request;
            renumber_meter(channel->name, label->earlier_meters);
            if (!*channel->id)
                text_set(channel->id, sizeof channel->id, "%.80s/%s", basename(channel->origin),
                         channel->name);
            if (label->min_interval_ns)
                channel->min_interval_ns = label->min_interval_ns;
        }
    }
    for (size_t i = 0; i < fresh->unavailable_count; i++) {
        struct unavailable *entry = &fresh->unavailable[i];
        text_set(entry->sensor, sizeof entry->sensor, "%s", label->sensor);
        entry->request = label->request;
        renumber_meter(entry->channel, label->earlier_meters);
    }
}

static bool open_backend(const struct backend *backend, const struct options *options, int request,
                         struct discovery *found, struct error *error)
{
    bool name_chosen = backend != &plugin_backend && options_get(options, "name");
    struct label label = {
        .sensor = backend == &plugin_backend ? options_name(options) : backend->name,
        .request = request,
        .earlier_meters = name_chosen ? 0 : count_meters(found),
    };
    if ((!backend->checks_own_options && !options_check(options, backend->option_names, error)) ||
        !options_get_duration(options, "min-interval", &label.min_interval_ns, error) ||
        !options_get_duration(options, "timeout", &label.timeout_ns, error))
        return false;

    struct discovery fresh = {0};
    int64_t timeout_ns = label.timeout_ns ? label.timeout_ns : OPEN_TIMEOUT_NS;
    bool ok = backend->may_hang ? opener_discover(backend, options, timeout_ns, &fresh, error)
                                : backend->discover(options, &fresh, error);
    apply_label(&fresh, &label);
    discovery_merge(found, &fresh);
    return ok && (!found->out_of_memory || fail_memory(error));
}

static bool names(const char *specifications, const char *name)
{
    struct options options;
    struct error error;
    for (const char *next = specifications; next && *next;) {
        next = options_parse(&options, next, &error);
        if (next && strcasecmp(options_name(&options), name) == 0)
            return true;
    }
    return false;
}

bool registry_names_only(const char *specifications)
{
    return specifications && specifications[strspn(specifications, OPTIONS_SPACES)] &&
           !names(specifications, "auto");
}

static bool discover(const char *specifications, enum estimate_scope scope,
                     struct scrutiny scrutiny, struct discovery *found, struct error *error)
{
    struct options options;
    int request = 0;
    for (const char *next = specifications; next && next[strspn(next, OPTIONS_SPACES)];) {
        if (!(next = options_parse(&options, next, error)))
            return false;
        options.scope = scope;
        options.scrutiny = scrutiny;
        if (strcasecmp(options_name(&options), "auto") == 0) {
            if (options.count > 0)
                return fail(error, "auto takes no option; name the sensor that it is for too");
            continue;
        }
        const struct backend *backend = find_backend(options_name(&options), error);
        if (!backend || !open_backend(backend, &options, ++request, found, error))
            return false;
    }
    bool automatic = !registry_names_only(specifications);
    options = (struct options){.scrutiny = scrutiny};
    for (size_t i = 0; automatic && i < ARRAY_LENGTH(backends); i++) {
        if (!backends[i]->only_by_name && !names(specifications, backends[i]->name) &&
            !open_backend(backends[i], &options, 0, found, error))
            return false;
    }
    return true;
}

bool registry_discover(const char *specifications, enum estimate_scope scope,
                       struct discovery *found, struct error *error)
{
    return discover(specifications, scope, (struct scrutiny){0}, found, error);
}

bool registry_discover_ways(const char *specifications, int gpu, struct discovery *found,
                            struct error *error)
{
    return discover(specifications, SCOPE_HOST, (struct scrutiny){true, gpu}, found, error);
}
