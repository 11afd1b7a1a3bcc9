#include "report/replay.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/number.h"
#include "recording/host_files.h"
#include "report/attribution.h"
#include "report/profile_notes.h"
#include "report/ranks.h"
#include "report/roll_call.h"
#include "report/sweep.h"

struct replay {
    struct summary *summary;
    struct host host;
    struct stream *streams; /* the channels', the metrics', and then those of bounds */
    size_t stream_count;
    struct metric_stream *metrics;
    struct profile profile;
    struct interpolation interpolation;
    const struct inquiry *inquiry;
    struct error *error;
};

static bool open_streams(struct replay *replay, struct span extent)
{
    const struct host *host = &replay->host;
    size_t count = host->inventory.channel_count + host->metric_count;
    size_t widened = 0;
    for (size_t i = 0; i < host->inventory.channel_count; i++)
        widened += delay_of(&host->inventory.channels[i]).widens;
    replay->streams = calloc(count + widened, sizeof *replay->streams);
    replay->metrics = calloc(host->metric_count + 1, sizeof *replay->metrics);
    bool ok = replay->streams && replay->metrics && profile_init(&replay->profile, host, extent);
    for (; ok && replay->stream_count < count; replay->stream_count++)
        ok = stream_open(&replay->streams[replay->stream_count], &replay->profile,
                         replay->stream_count, replay->metrics, replay->summary->run_count);
    for (size_t i = 0; ok && i < host->inventory.channel_count; i++) {
        if (replay->streams[i].timeline.retiming.delay.widens)
            ok = stream_open_bounds(&replay->streams[replay->stream_count++], &replay->streams[i]);
    }
    return ok || fail_memory(replay->error);
}

static bool is_read_by_all(const struct host *host, const struct channel *channel)
{
    bool all = true;
    for (size_t i = 0; i < host->part_count && all; i++)
        all =
            host->parts[i].header.rank < 0 || part_series_of(&host->parts[i], channel) != SIZE_MAX;
    return all;
}

static bool keep_channels(const struct replay *replay)
{
    const struct host *host = &replay->host;
    struct summary_channel *channels =
        summary_add_host(replay->summary, host->name, &host->inventory, host->coverage);
    for (size_t i = 0; channels && i < host->inventory.channel_count; i++) {
        const struct stream *stream = &replay->streams[i];
        profile_fill_graph(&replay->profile, i, &channels[i]);
        for (size_t j = 0; j < replay->summary->span_count; j++) {
            bool present = j < host->span_count && host->spans[j].start_ns;
            struct tally tally =
                present ? stream_tally(stream, &host->spans[j]) : (struct tally){.gaps = 1};
            int64_t length_ns = present ? host->spans[j].end_ns - host->spans[j].start_ns : 0;
            struct usage *usage = &channels[i].spans[j];
            *usage = usage_of(&channels[i].channel, &tally, ns_to_seconds(length_ns),
                              stream->timeline.staleness_ns);
            sensor_profile_explain(&channels[i].channel, &usage->notes);
            if (tally.faults[FAULT_SILENCE] && !is_read_by_all(host, &host->inventory.channels[i]))
                notes_add(&usage->notes, "only some ranks can open it, and it is read only while "
                                         "one of those runs");
            /* Nothing bounds what was used after the recording broke off. */
            if (host->cut_short && j + 1 >= host->span_count)
                usage->figure.complete = false;
        }
    }
    return channels != NULL;
}

static bool keep_metrics(const struct replay *replay, const struct region *region)
{
    struct summary_region *kept = &replay->summary->regions[region->number];
    bool ok = true;
    for (size_t i = 0; ok && i < replay->stream_count; i++) {
        const struct stream *stream = &replay->streams[i];
        const struct account *account =
            interpolation_account(&replay->interpolation, region, stream->column);
        if (stream->metric && account)
            ok = metrics_add_share(replay->summary, kept, stream->metric->line.metric, account);
    }
    return ok;
}

/* Also makes the tree ready for the next host, whose clock is another. */
static bool keep_regions(const struct replay *replay)
{
    struct summary *summary = replay->summary;
    bool ok = !summary->tree.out_of_memory;
    while (ok && summary->region_count < summary->tree.region_count)
        ok = ARRAY_ADD(summary->regions, summary->region_count) != NULL;
    if (ok && !attribute(summary, &replay->host, replay->streams, &replay->interpolation,
                         replay->inquiry, replay->error))
        return false;
    for (size_t i = 0; ok && i < summary->tree.region_count; i++) {
        struct region *region = summary->tree.regions[i];
        struct summary_region *kept = &summary->regions[i];
        kept->seconds = greater(kept->seconds, ns_to_seconds(region->covered_ns));
        ok = keep_metrics(replay, region);
        ranks_keep_region(summary, &replay->host, region);
        region->covered_ns = 0;
        region->stretches = 0;
        region->shared_ns = 0;
        region->active = false;
    }
    summary->tree.active_count = 0;
    return ok || fail_memory(replay->error);
}

static bool replay_host(struct replay *replay, struct span extent)
{
    const struct host *host = &replay->host;
    if (host->inventory.channel_count == 0)
        return fail(replay->error, "%s is corrupt: it has no channel", host->parts->source->path);
    const struct observer *observer = &replay->inquiry->observer;
    if (observer->on_host && !observer->on_host(observer->context, host, replay->error))
        return false;
    replay->summary->tree.rank_slots = host->ranked ? host->part_count : 0;
    if (!open_streams(replay, extent) ||
        !sweep_host(host, replay->streams, replay->stream_count, &replay->interpolation,
                    replay->summary, replay->inquiry, replay->error))
        return false;
    /* The host's time reaches from its first writer's start to its last one's end. */
    for (size_t i = 0; i < host->span_count; i++) {
        if (host->spans[i].start_ns)
            summary_add_span(replay->summary, &host->spans[i]);
    }
    if (!keep_channels(replay) || !ranks_keep(replay->summary, host) ||
        !metrics_keep(replay->summary, &replay->profile, replay->metrics))
        return fail_memory(replay->error);
    return keep_regions(replay);
}

static void replay_free(struct replay *replay)
{
    for (size_t i = 0; i < replay->stream_count; i++)
        stream_close(&replay->streams[i]);
    free(replay->streams);
    free(replay->metrics);
    profile_free(&replay->profile);
    interpolation_free(&replay->interpolation);
    host_free(&replay->host);
}

static bool start_summary(const struct recording *recording, struct summary *summary)
{
    const struct header *header = recording_header(recording);
    if (!summary_start(summary, recording->command, recording->command_count,
                       recording->span_count))
        return false;
    summary->tariff = header->tariff;
    summary->imported = header->imported;
    summary->repeated = header->repeated;
    summary->dropped_events = recording->dropped_events;
    for (size_t i = 0; i < recording->span_count; i++) {
        if (recording->spans[i].start_ns)
            summary_add_span(summary, &recording->spans[i]);
    }
    for (size_t i = 0; i < recording->empty_files.count; i++) {
        summary->cut_short = true;
        notes_add(&summary->notes, "%s was cut short before it held any measurement",
                  recording->empty_files.items[i]);
    }
    notes_merge(&summary->notes, &recording->notes);
    summary_count_runs(summary);
    return true;
}

bool replay_recording(const struct recording *recording, struct summary *summary,
                      const struct inquiry *given, struct error *error)
{
    struct inquiry inquiry = *given;
    const struct observer *observer = &inquiry.observer;
    inquiry.supply = inquiry.supply ? inquiry.supply : &recorded_events;
    summary->tree.on_visit = observer->on_visit;
    summary->tree.on_mark = observer->on_mark;
    summary->tree.context = observer->context;
    bool ok = start_summary(recording, summary) || fail_memory(error);
    struct span extent = profile_extent(recording);
    summary->graph_seconds = ns_to_seconds(extent.end_ns - extent.start_ns);
    struct lookahead ahead = {0};
    for (size_t i = 0; ok && i < recording->host_count; i++) {
        host_files_look_ahead(&ahead, recording, i + 1);
        struct replay replay = {summary, .interpolation.tree = &summary->tree, .inquiry = &inquiry,
                                .error = error};
        watcher_tell(&recording->watcher, "reading hosts", i, recording->host_count);
        ok = host_load(&replay.host, recording, i, error) && replay_host(&replay, extent);
        replay_free(&replay);
    }
    host_files_look_ahead(&ahead, recording, recording->host_count);
    ok = ok && roll_call(recording, summary, error);
    const struct header *header = recording_header(recording);
    if (ok)
        summary_set_work(summary, header->work, header->work_unit);
    return ok;
}
