/* Each socket's clock through cpufreq, and its temperature through hwmon. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "sensor/level_files.h"
#include "sensor/levels.h"

/* This bounds the descriptors and the time of a read on hosts with hundreds of CPUs. */
#define CLOCKS_MAX 64
/* The kernel works a CPU's clock out at its ticks, which can be this far apart. */
#define CLOCK_INTERVAL_NS (10 * MILLISECOND_NS)
/* coretemp interrupts a core for a new value, and so keeps each for a second. */
#define TEMPERATURE_INTERVAL_NS (100 * MILLISECOND_NS)
#define INPUTS_MAX 4

struct cpu {
    int number;
    int64_t package;
};

/* The sensor of a package, or of one of its dies. */
struct thermometer {
    char directory[SYSFS_PATH_MAX];
    char input[24];
    char chip[24];
    char label[32];
    char device[32];
};

/* Better ones first: on some Ryzens, Tctl is Tdie with an offset for the fans. */
static const struct {
    const char *chip;
    const char *label;
} thermometers[] = {
    {"coretemp", "Package id "}, {"coretemp", "Physical id "}, {"k10temp", "Tdie"},
    {"k10temp", "Tctl"},         {"zenpower", "Tdie"},         {"cpu_thermal", ""},
};

static int compare_cpus(const void *left, const void *right)
{
    const struct cpu *a = left;
    const struct cpu *b = right;
    if (a->package != b->package)
        return a->package < b->package ? -1 : 1;
    return a->number - b->number;
}

/* By socket. An offline CPU has no topology. */
static struct cpu *list_cpus(const char *root, size_t *count)
{
    struct cpu *cpus = NULL;
    struct listing listing = sysfs_list(root);
    for (int i = 0; i < listing.count; i++) {
        struct cpu cpu;
        char name[64];
        if (!text_numbered(listing.entries[i]->d_name, "cpu", &cpu.number))
            continue;
        text_set(name, sizeof name, "cpu%d/topology/physical_package_id", cpu.number);
        struct cpu *slot = sysfs_integer(root, name, &cpu.package) ? NULL : ARRAY_ADD(cpus, *count);
        if (slot)
            *slot = cpu;
    }
    listing_free(&listing);
    if (cpus)
        qsort(cpus, *count, sizeof *cpus, compare_cpus);
    return cpus;
}

static struct metric socket_metric(size_t socket, struct level level, const char *source)
{
    char device[CHANNEL_NAME_MAX];
    text_set(device, sizeof device, "cpu%zu", socket);
    return level_metric(device, level, source);
}

static void add_clock(struct level_files *files, const char *root, size_t socket,
                      const struct cpu *cpus, size_t count, size_t wanted)
{
    struct metric metric = socket_metric(socket, (struct level){"clock", "Hz", 1e3}, "cpufreq");
    size_t opened = 0;
    for (size_t i = 0; i < wanted; i++) {
        char name[64];
        text_set(name, sizeof name, "cpu%d/cpufreq/scaling_cur_freq",
                 cpus[i * count / wanted].number);
        if (opened + 1 < count)
            text_set(metric.note, sizeof metric.note,
                     "the mean of %zu of the socket's %zu CPUs, busy or not", opened + 1, count);
        else
            text_set(metric.note, sizeof metric.note, "the mean of the socket's CPUs, busy or not");
        opened += level_files_add(files, &metric, LEVEL_MEAN, root, name);
    }
}

/* Returns the number of sockets. */
static size_t find_clocks(struct probes *probes)
{
    char root[SYSFS_PATH_MAX];
    text_set(root, sizeof root, "%s/sys/devices/system/cpu", sysfs_root());
    size_t total = 0;
    struct cpu *cpus = list_cpus(root, &total);
    struct level_files files = {0};
    size_t socket = 0;
    for (size_t i = 0, count; i < total; i += count) {
        for (count = 1; i + count < total && cpus[i + count].package == cpus[i].package;)
            count++;
        size_t share = (count * CLOCKS_MAX + total - 1) / total;
        add_clock(&files, root, socket++, &cpus[i], count, share < count ? share : count);
    }
    free(cpus);
    level_files_finish(&files, CLOCK_INTERVAL_NS, probes);
    return socket;
}

static bool identify(struct thermometer *found)
{
    sysfs_text(found->directory, "name", found->chip, sizeof found->chip);
    for (size_t i = 0; i < ARRAY_LENGTH(thermometers); i++) {
        if (strcmp(found->chip, thermometers[i].chip) != 0)
            continue;
        for (int number = 1; number <= INPUTS_MAX; number++) {
            char name[24];
            text_set(name, sizeof name, "temp%d_label", number);
            sysfs_text(found->directory, name, found->label, sizeof found->label);
            if (!text_after(found->label, thermometers[i].label))
                continue;
            text_set(found->input, sizeof found->input, "temp%d_input", number);
            sysfs_link_name(found->directory, "device", found->device, sizeof found->device);
            return true;
        }
    }
    return false;
}

/* Intel's labels hold a number, and AMD's devices have PCI addresses in the order of sockets. */
static int compare_thermometers(const void *left, const void *right)
{
    const struct thermometer *a = left;
    const struct thermometer *b = right;
    int order = strverscmp(a->label, b->label);
    return order ? order : strcmp(a->device, b->device);
}

static void find_temperatures(size_t sockets, struct probes *probes)
{
    char root[SYSFS_PATH_MAX];
    text_set(root, sizeof root, "%s/sys/class/hwmon", sysfs_root());
    struct thermometer *all = NULL;
    size_t count = 0;
    struct listing chips = sysfs_list(root);
    for (int i = 0; i < chips.count; i++) {
        struct thermometer found;
        text_set(found.directory, sizeof found.directory, "%s/%s", root, chips.entries[i]->d_name);
        struct thermometer *slot = identify(&found) ? ARRAY_ADD(all, count) : NULL;
        if (slot)
            *slot = found;
    }
    listing_free(&chips);
    if (all)
        qsort(all, count, sizeof *all, compare_thermometers);
    struct level_files files = {0};
    /* Unless all sockets have as many, nothing tells which one a sensor is in. */
    for (size_t i = 0; i < count && count % sockets == 0; i++) {
        struct metric metric = socket_metric(i * sockets / count,
                                             (struct level){"temperature", "C", 1e-3}, all[i].chip);
        if (count > sockets)
            text_set(metric.note, sizeof metric.note, "that of the socket's hottest die");
        level_files_add(&files, &metric, LEVEL_HIGHEST, all[i].directory, all[i].input);
    }
    free(all);
    level_files_finish(&files, TEMPERATURE_INTERVAL_NS, probes);
}

void cpu_levels_find(struct probes *probes)
{
    size_t sockets = find_clocks(probes);
    if (sockets > 0)
        find_temperatures(sockets, probes);
}
