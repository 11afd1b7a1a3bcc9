/*
 * Loads a plug-in as Score-P or VampirTrace does: by their variables, in their order of calls, and
 * freeing what they free. It shares no declaration with the plug-ins.
 *
 * Usage: tracer_loader scorep|vampirtrace COMMAND [ROLE]
 * The shell command stands for the program. The clock is TICKS_AT_START + TICKS_A_SECOND * time.
 * What the tool would write is printed, with tabs between the fields.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define METRICS_MAX 64

struct pair {
    uint64_t timestamp;
    uint64_t value;
};

struct scorep_metric {
    char *name;
    char *description;
    int mode;
    int value_type;
    int base;
    int64_t exponent;
    char *unit;
};

struct scorep_plugin {
    uint32_t version;
    int run_per;
    int sync;
    uint64_t delta_t;
    int32_t (*initialize)(void);
    void (*finalize)(void);
    struct scorep_metric *(*get_event_info)(char *);
    int32_t (*add_counter)(char *);
    uint64_t (*get_current_value)(int32_t);
    bool (*get_optional_value)(int32_t, uint64_t *);
    void (*set_clock_function)(uint64_t (*)(void));
    uint64_t (*get_all_values)(int32_t, struct pair **);
    void (*synchronize)(bool, int);
    uint64_t reserved[92];
};

struct vt_metric {
    char *name;
    char *unit;
    uint32_t properties;
};

struct vt_plugin {
    uint32_t version;
    int32_t (*init)(void);
    struct vt_metric *(*get_event_info)(char *);
    int32_t (*add_counter)(char *);
    int32_t (*enable_counter)(int32_t);
    int32_t (*disable_counter)(int32_t);
    int32_t (*is_thread_registered)(void);
    int32_t run_per;
    int32_t synch;
    uint64_t (*get_current_value)(int32_t);
    void (*set_pform_wtime_function)(uint64_t (*)(void));
    uint64_t (*get_all_values)(int32_t, struct pair **);
    int32_t (*set_callback_function)(void *, int32_t, int32_t (*)(void *, struct pair));
    void (*finalize)(void);
    uint64_t reserved[100];
};

static const char *command;
static const char *role;
static char *names[METRICS_MAX];
static int32_t ids[METRICS_MAX];
static size_t name_count;
static uint64_t first_tick;
static double tick_rate;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "the tool aborts: %s\n", what);
        exit(1);
    }
}

static char *variable(const char *name)
{
    const char *value = getenv(name);
    char *copy = strdup(value ? value : "");
    if (!copy)
        abort();
    return copy;
}

static bool plays(const char *name)
{
    return strcmp(role, name) == 0;
}

static uint64_t read_clock(void)
{
    static double start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double seconds = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    if (start == 0)
        start = seconds;
    return first_tick + (uint64_t)((seconds - start) * tick_rate);
}

static void *open_plugin(const char *name, const char *symbol, void *function)
{
    char file[256];
    snprintf(file, sizeof file, "lib%s.so", name);
    void *library = dlopen(file, RTLD_NOW);
    void *address = library ? dlsym(library, symbol) : NULL;
    require(address, file);
    memcpy(function, &address, sizeof address);
    return library;
}

static void add_name(char *name)
{
    require(name_count < METRICS_MAX, "too many metrics");
    names[name_count++] = name;
}

static void print_pairs(const char *name, const struct pair *pairs, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, &pairs[i].value, sizeof value);
        printf("%s\t%s\t%" PRIu64 "\t%.17g\n", plays("child") ? "child" : "sample", name,
               pairs[i].timestamp, value);
    }
}

static void run_and_wait(const char *shell_command)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0 && !shell_command) {
        role = "child";
        return;
    }
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", shell_command, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "a child failed");
}

/* A child that was forked goes through the tool's exit handler too. */
static void run_program(void)
{
    if (plays("forks"))
        run_and_wait(NULL);
    if (!plays("child"))
        run_and_wait(command);
}

static void scorep_measure(const struct scorep_plugin *plugin)
{
    bool responsible = !plays("other-rank");
    for (size_t i = 0; i < name_count; i++)
        ids[i] = responsible ? plugin->add_counter(names[i]) : -1;
    printf("begin\t%" PRIu64 "\n", read_clock());
    if (name_count)
        plugin->synchronize(responsible, plays("first-rank") || plays("other-rank"));
    run_program();
    if (name_count)
        plugin->synchronize(responsible && !plays("exits-in-thread"), 2);
    printf("end\t%" PRIu64 "\n", read_clock());
    for (size_t i = name_count; i-- > 0 && !plays("profiles");) {
        struct pair *pairs = NULL;
        uint64_t count = ids[i] < 0 ? 0 : plugin->get_all_values(ids[i], &pairs);
        print_pairs(names[i], pairs, count);
        free(pairs);
    }
}

static void scorep(void)
{
    char *name = variable("SCOREP_METRIC_PLUGINS");
    char text[256];
    struct scorep_plugin (*get_info)(void);
    snprintf(text, sizeof text, "SCOREP_MetricPlugin_%s_get_info", name);
    void *library = open_plugin(name, text, (void *)&get_info);
    struct scorep_plugin plugin = get_info();
    printf("plugin\t%u\t%d\t%d\n", plugin.version, plugin.run_per, plugin.sync);
    plugin.set_clock_function(read_clock);
    require(plugin.initialize() == 0, "initialize");

    snprintf(text, sizeof text, "SCOREP_METRIC_%s", name);
    for (char *letter = text; *letter; letter++)
        *letter = (char)toupper(*letter);
    char *tokens = variable(text);
    struct scorep_metric *lists[METRICS_MAX];
    size_t list_count = 0;
    /* Score-P keeps strtok's state across these calls. */
    for (char *token = strtok(tokens, ","); token; token = strtok(NULL, ",")) {
        struct scorep_metric *metric = lists[list_count++] = plugin.get_event_info(token);
        require(metric, token);
        for (; metric->name; metric++) {
            printf("metric\t%s\t%s\t%d %d %d %" PRId64 "\t%s\n", metric->name, metric->unit,
                   metric->mode, metric->value_type, metric->base, metric->exponent,
                   metric->description);
            add_name(metric->name);
        }
    }
    free(tokens);
    scorep_measure(&plugin);
    plugin.finalize();
    for (size_t i = 0; i < list_count; i++) {
        for (struct scorep_metric *metric = lists[i]; metric->name; metric++) {
            free(metric->name);
            free(metric->description);
            free(metric->unit);
        }
        free(lists[i]);
    }
    dlclose(library);
    free(name);
}

static void vampirtrace_measure(const struct vt_plugin *plugin)
{
    for (size_t i = 0; i < name_count; i++) {
        ids[i] = plugin->add_counter(names[i]);
        require(ids[i] >= 0, names[i]);
    }
    printf("begin\t%" PRIu64 "\n", read_clock());
    for (size_t i = 0; i < name_count && plugin->enable_counter; i++)
        plugin->enable_counter(ids[i]);
    run_program();
    struct pair *pairs[METRICS_MAX] = {0};
    uint64_t counts[METRICS_MAX] = {0};
    for (size_t i = 0; i < name_count; i++) {
        counts[i] = plugin->get_all_values(ids[i], &pairs[i]);
        require(pairs[i], "a list of values is NULL");
    }
    printf("end\t%" PRIu64 "\n", read_clock());
    for (size_t i = 0; i < name_count; i++) {
        print_pairs(names[i], pairs[i], counts[i]);
        if (plugin->disable_counter)
            plugin->disable_counter(ids[i]);
    }
}

static void vampirtrace(void)
{
    char *entries = variable("VT_PLUGIN_CNTR_METRICS");
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entries, "_"), entries);
    struct vt_plugin (*get_info)(void);
    void *library = open_plugin(name, "get_info", (void *)&get_info);
    struct vt_plugin plugin = get_info();
    printf("plugin\t%u\t%d\t%d\n", plugin.version, plugin.run_per, plugin.synch);
    plugin.set_pform_wtime_function(read_clock);
    require(plugin.init() == 0, "init");
    for (char *rest = entries, *entry; (entry = strsep(&rest, ":"));) {
        struct vt_metric *list = plugin.get_event_info(entry + strlen(name) + 1);
        require(list, entry);
        for (struct vt_metric *metric = list; metric->name; metric++) {
            printf("metric\t%s\t%s\t%u\t\n", metric->name, metric->unit, metric->properties);
            add_name(metric->name);
        }
        free(list);
    }
    free(entries);
    vampirtrace_measure(&plugin);
    plugin.finalize();
    for (size_t i = 0; i < name_count; i++)
        free(names[i]);
    dlclose(library);
}

int main(int argc, char **argv)
{
    const char *start = getenv("TICKS_AT_START");
    const char *rate = getenv("TICKS_A_SECOND");
    if (argc < 3 || !start || !rate)
        return 2;
    first_tick = strtoull(start, NULL, 10);
    tick_rate = strtod(rate, NULL);
    command = argv[2];
    role = argc > 3 ? argv[3] : "";
    if (strcmp(argv[1], "scorep") == 0)
        scorep();
    else
        vampirtrace();
    return 0;
}
