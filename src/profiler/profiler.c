/* The thread that turns the kernel's records into chunks while the command runs. */
#include "profiler/profiler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "profiler/rate.h"
#include "profiler/rings.h"
#include "profiler/stacks.h"

#define DELIVERY_NS (100 * MILLISECOND_NS)

struct profiler {
    struct rings rings;
    struct processes processes;
    struct journal journal;
    struct stacks stacks;
    struct sampling_tally tally;
    bool tally_changed;
    chunk_sink *sink;
    void *context;
    int alarm;
    pthread_t thread;
};

static void take_sample(struct profiler *profiler, struct stack_sample sample)
{
    const struct process *process = processes_find(&profiler->processes, &sample);
    uint32_t stack = stacks_identify(&profiler->stacks, process, &sample);
    journal_add_sample(&profiler->journal, &sample, stack);
}

static void take_record(void *context, const struct perf_event_header *record)
{
    struct profiler *profiler = context;
    struct processes *processes = &profiler->processes;
    const struct task_record *task = (const void *)record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(profiler, record_as_sample(record));
        break;
    case PERF_RECORD_MMAP2: {
        struct code_mapping mapping = record_as_mapping(record);
        processes_map(processes, &mapping);
        break;
    }
    case PERF_RECORD_COMM:
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            processes_exec(processes, task->process);
        break;
    case PERF_RECORD_FORK:
        processes_fork(processes, task->parent, task->process);
        break;
    case PERF_RECORD_EXIT:
        processes_end_thread(processes, task->process, task->thread);
        break;
    case PERF_RECORD_LOST:
        profiler->tally.lost += ((const struct loss_record *)record)->count;
        profiler->tally_changed = true;
        processes_forget(processes);
        break;
    case PERF_RECORD_THROTTLE:
        profiler->tally.throttles++;
        profiler->tally_changed = true;
        break;
    default:
        break;
    }
}

static void deliver(struct profiler *profiler)
{
    struct journal *journal = &profiler->journal;
    if (profiler->tally_changed)
        journal_add_tally(journal, &profiler->tally);
    profiler->tally_changed = false;
    journal_cut(journal);
    profiler->sink(profiler->context, &journal->chunks);
    journal->chunks.size = 0;
}

static void *run(void *argument)
{
    struct profiler *profiler = argument;
    prctl(PR_SET_NAME, "joules-stacks");
    for (int64_t due_ns = 0; rings_wait(&profiler->rings, profiler->alarm);) {
        rings_drain(&profiler->rings, take_record, profiler);
        if (clock_now_ns() >= due_ns) {
            deliver(profiler);
            due_ns = clock_now_ns() + DELIVERY_NS;
        }
    }
    return NULL;
}

static void profiler_close(struct profiler *profiler)
{
    if (!profiler)
        return;
    rings_close(&profiler->rings);
    processes_free(&profiler->processes);
    journal_free(&profiler->journal);
    if (profiler->alarm >= 0)
        close(profiler->alarm);
    free(profiler);
}

static bool open_rings(struct profiler *profiler, int rate_hz, struct unavailable *refusal)
{
    struct cpus cpus;
    if (!profiler || (profiler->alarm = eventfd(0, EFD_CLOEXEC)) < 0 || !cpus_find(&cpus)) {
        text_set(refusal->reason, sizeof refusal->reason, "cannot start: %s", strerror(errno));
        text_set(refusal->fix, sizeof refusal->fix, "check the limits in ulimit -a");
        return false;
    }
    int64_t period_ns =
        rate_hz ? SECOND_NS / rate_hz : rate_choose_period_ns(cpu_mask_count(&cpus.given));
    return rings_open(&profiler->rings, period_ns, &cpus, refusal);
}

static struct profiler *profiler_open(int rate_hz, struct unavailable *refusal)
{
    struct profiler *profiler = calloc(1, sizeof *profiler);
    if (!open_rings(profiler, rate_hz, refusal)) {
        profiler_close(profiler);
        return NULL;
    }
    elf_version(EV_CURRENT);
    profiler->stacks.journal = &profiler->journal;
    profiler->stacks.demangler = demangler_load();
    const struct event_plan *plan = &profiler->rings.plan;
    profiler->tally = (struct sampling_tally){plan->period_ns, plan->kernel};
    profiler->tally_changed = true;
    return profiler;
}

static bool profiler_start(struct profiler *profiler, chunk_sink *sink, void *context,
                           struct error *error)
{
    profiler->sink = sink;
    profiler->context = context;
    deliver(profiler);
    return thread_start(&profiler->thread, run, profiler, error);
}

static void take_source(void *journal, uint32_t function, const char *file, int line)
{
    journal_add_source(journal, function, file, line);
}

/* Debugging information is large, so it is read only when nothing is measured any more. */
static void profiler_stop(struct profiler *profiler, int64_t user_ns, int64_t system_ns)
{
    eventfd_write(profiler->alarm, 1);
    pthread_join(profiler->thread, NULL);
    rings_drain(&profiler->rings, take_record, profiler);
    if (rings_may_have_lost(&profiler->rings))
        journal_add_note(&profiler->journal,
                         "a buffer of samples was full, and what it then lost was never counted; "
                         "lower the rate with --profile=RATE, or raise ulimit -l");
    profiler->tally.user_ns = user_ns;
    profiler->tally.system_ns = system_ns;
    profiler->tally_changed = true;
    deliver(profiler);
    const struct binaries *binaries = &profiler->processes.binaries;
    for (size_t i = 0; i < binaries->count; i++)
        binary_find_sources(binaries->items[i], take_source, &profiler->journal);
    deliver(profiler);
}

const struct profiler_module joules_module = {profiler_open, profiler_start, profiler_stop,
                                              profiler_close};
