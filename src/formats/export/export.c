#include "formats/export/export.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"

void *export_needs(struct export_job *job, void *memory)
{
    if (!memory && !job->failed)
        job->failed = !fail_memory(job->error);
    return memory;
}

bool export_goes_on(struct export_job *job)
{
    if (!job->failed && job->stream && ferror_unlocked(job->stream))
        job->failed = !fail_system(job->error, errno, "cannot write %s",
                                   job->path ? job->path : "to standard output");
    return !job->failed;
}

char *export_text(struct export_job *job, const char *bytes)
{
    json_t *valid = json_string(bytes);
    char *text = valid ? strdup(bytes) : text_escape(bytes, ESCAPE_ALL_BUT_ASCII);
    json_decref(valid);
    return export_needs(job, text);
}

static bool list_runs(struct export_job *job, struct export_host *host)
{
    int64_t reached_ns = 0;
    for (size_t i = 0; i < host->host.span_count; i++) {
        struct span span = host->host.spans[i];
        if (!span.start_ns)
            continue;
        if (span.start_ns < reached_ns)
            notes_add(job->notes,
                      "the ranks' runs overlap on %s; that time is exported once, in the earlier "
                      "run, while report counts it in both",
                      host->name);
        span.start_ns = greater_ns(span.start_ns, greater_ns(reached_ns, host->host.start_ns));
        reached_ns = span.end_ns = greater_ns(span.end_ns, span.start_ns);
        struct span *slot = export_needs(job, ARRAY_ADD(host->runs, host->run_count));
        if (!slot)
            return false;
        *slot = span;
    }
    return true;
}

static void describe(struct export_job *job)
{
    const struct summary *summary = job->summary;
    char coverage[256];
    coverage_text(summary->coverage, coverage, sizeof coverage);
    if (summary->coverage.missing || summary->coverage.estimated)
        notes_add(job->notes, "%s", coverage);
    char whole[sizeof job->description / 4];
    text_set(whole, sizeof whole, "%s;", coverage);
    for (size_t i = 0; i < summary->command_count; i++)
        text_append(whole, sizeof whole, " %s", summary->command[i]);
    char *text = export_text(job, whole);
    if (text)
        text_set(job->description, sizeof job->description, "%s", text);
    free(text);
}

bool export_load(struct export_job *job)
{
    const struct summary_channel *channels = job->summary->channels;
    for (size_t first = 0; first < job->recording->count;) {
        struct export_host *host = export_needs(job, ARRAY_ADD(job->hosts, job->host_count));
        if (!host || !host_load(&host->host, job->recording, first, job->error))
            return false;
        host->name = export_text(job, host->host.parts->header.host);
        if (!host->name || !list_runs(job, host))
            return false;
        host->channels = channels;
        channels += host->host.inventory.channel_count;
        first += host->host.part_count;
    }
    describe(job);
    return !job->failed;
}

void export_free(struct export_job *job)
{
    for (size_t i = 0; i < job->host_count; i++) {
        host_free(&job->hosts[i].host);
        free(job->hosts[i].name);
        free(job->hosts[i].runs);
    }
    free(job->hosts);
}
