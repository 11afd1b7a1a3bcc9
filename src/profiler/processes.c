#include "profiler/processes.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

static int compare_processes(const void *left, const void *right)
{
    uint32_t a = ((const struct process *)left)->number;
    uint32_t b = ((const struct process *)right)->number;
    return (a > b) - (a < b);
}

static struct process *find(const struct processes *processes, uint32_t number)
{
    struct process **found = tfind(&(struct process){number}, &processes->index, compare_processes);
    return found ? *found : NULL;
}

static void process_free(void *process)
{
    free(((struct process *)process)->ranges);
    free(process);
}

static void drop(struct processes *processes, struct process *process)
{
    if (!process)
        return;
    tdelete(process, &processes->index, compare_processes);
    process_free(process);
}

static struct process *begin(struct processes *processes, uint32_t number, uint32_t keeper)
{
    drop(processes, find(processes, number));
    struct process *process = malloc(sizeof *process);
    if (!process)
        return NULL;
    *process = (struct process){number, keeper};
    if (tsearch(process, &processes->index, compare_processes))
        return process;
    free(process);
    return NULL;
}

static void append(struct process *process, struct code_range range)
{
    bool is_code = range.start < range.end && range.binary;
    struct code_range *slot = is_code ? ARRAY_ADD(process->ranges, process->count) : NULL;
    if (slot)
        *slot = range;
}

/* The kernel reports no munmap, so a range lasts until another takes its place. */
static void add_range(struct processes *processes, struct process *process,
                      const struct code_mapping *mapping)
{
    struct code_range added = {mapping->start, mapping->start + mapping->length, mapping->offset,
                               binaries_find(&processes->binaries, mapping)};
    struct process old = *process;
    *process = (struct process){old.number, old.keeper};
    for (size_t i = 0; i < old.count; i++) {
        struct code_range below = old.ranges[i];
        below.end = below.end < added.start ? below.end : added.start;
        append(process, below);
    }
    append(process, added);
    for (size_t i = 0; i < old.count; i++) {
        struct code_range above = old.ranges[i];
        uint64_t covered = above.start < added.end ? added.end - above.start : 0;
        above.start += covered;
        above.offset += covered;
        append(process, above);
    }
    free(old.ranges);
}

void processes_exec(struct processes *processes, uint32_t number)
{
    begin(processes, number, number);
}

void processes_fork(struct processes *processes, uint32_t parent, uint32_t child)
{
    if (parent == child)
        return;
    const struct process *original = find(processes, parent);
    drop(processes, find(processes, child));
    struct process *copy = original ? begin(processes, child, child) : NULL;
    for (size_t i = 0; copy && i < original->count; i++)
        append(copy, original->ranges[i]);
}

void processes_map(struct processes *processes, const struct code_mapping *mapping)
{
    struct process *process = find(processes, mapping->process);
    if (process)
        add_range(processes, process, mapping);
}

void processes_end_thread(struct processes *processes, uint32_t number, uint32_t thread)
{
    struct process *process = find(processes, number);
    if (process && process->keeper == thread)
        drop(processes, process);
}

void processes_forget(struct processes *processes)
{
    tdestroy(processes->index, process_free);
    processes->index = NULL;
}

void processes_free(struct processes *processes)
{
    processes_forget(processes);
    binaries_free(&processes->binaries);
}

static bool parse_line(char *line, struct code_mapping *mapping)
{
    uint64_t end;
    char access[5];
    int path_at = 0;
    line[strcspn(line, "\n")] = '\0';
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers. */
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
               &end, access, &mapping->offset, &mapping->inode, &path_at) != 5)
        return false;
    mapping->length = end - mapping->start;
    mapping->path = line + path_at;
    return strchr(access, 'x') != NULL;
}

/* Through the thread, because a process whose first thread has ended shows no maps itself. */
static void read_maps(struct processes *processes, struct process *process, int64_t time_ns)
{
    char path[64];
    text_set(path, sizeof path, "/proc/%u/task/%u/maps", process->number, process->keeper);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        struct code_mapping mapping = {process->number, time_ns};
        if (parse_line(line, &mapping))
            add_range(processes, process, &mapping);
    }
    free(line);
    fclose(file);
}

const struct process *processes_find(struct processes *processes, const struct stack_sample *sample)
{
    struct process *process = find(processes, sample->process);
    if (!process && (process = begin(processes, sample->process, sample->thread)))
        read_maps(processes, process, sample->time_ns);
    return process;
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

const struct code_range *process_range(const struct process *process, uint64_t address)
{
    if (!process || process->count == 0)
        return NULL;
    return bsearch(&address, process->ranges, process->count, sizeof *process->ranges,
                   compare_address);
}
