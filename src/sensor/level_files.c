#include "sensor/level_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/sysfs.h"

/* Above any clock in Hz, and far from where a sum overflows. */
#define LEVEL_MAX INT64_C(1000000000000)

bool level_files_add(struct level_files *files, const struct metric *metric, enum level_merge merge,
                     const char *directory, const char *name)
{
    int descriptor = sysfs_open(directory, name);
    if (descriptor < 0)
        return false;
    size_t count = files->metric_count;
    bool joins = count > 0 && strcmp(files->metrics[count - 1].name, metric->name) == 0;
    struct metric *slot =
        joins ? &files->metrics[count - 1] : ARRAY_ADD(files->metrics, files->metric_count);
    if (slot)
        *slot = *metric;
    struct level_file *file = slot ? ARRAY_ADD(files->files, files->file_count) : NULL;
    if (file)
        *file = (struct level_file){descriptor, files->metric_count - 1, merge};
    else
        close(descriptor);
    return file != NULL;
}

/* A mean of fewer files than usual would pass for a change of the level. */
static void read_metric(const struct level_file *files, size_t count,
                        struct metric_reading *reading)
{
    int64_t sum = 0;
    int64_t highest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        int code = sysfs_read_integer(files[i].descriptor, &value);
        reading->lacking = code == EOPNOTSUPP || code == EINVAL;
        if (code || value > LEVEL_MAX || value < -LEVEL_MAX)
            return;
        sum += value;
        highest = value > highest ? value : highest;
    }
    reading->known = true;
    reading->value = files->merge == LEVEL_MEAN ? sum / (int64_t)count : highest;
}

static void files_read(void *state, struct metric_reading *readings)
{
    const struct level_files *files = state;
    for (size_t i = 0, count; i < files->file_count; i += count) {
        const struct level_file *first = &files->files[i];
        for (count = 1; i + count < files->file_count && first[count].metric == first->metric;)
            count++;
        read_metric(first, count, &readings[first->metric]);
    }
}

static void release(const struct level_files *files)
{
    for (size_t i = 0; i < files->file_count; i++)
        close(files->files[i].descriptor);
    free(files->files);
    free(files->metrics);
}

static void files_close(void *state)
{
    release(state);
    free(state);
}

void level_files_finish(const struct level_files *files, int64_t min_interval_ns,
                        struct probes *probes)
{
    struct level_files *state = malloc(sizeof *state);
    if (!state) {
        release(files);
        return;
    }
    *state = *files;
    probes_add(probes, (struct probe){.state = state,
                                      .read = files_read,
                                      .close = files_close,
                                      .metrics = files->metrics,
                                      .metric_count = files->metric_count,
                                      .min_interval_ns = min_interval_ns});
}
