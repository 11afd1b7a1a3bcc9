#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "recording/directory.h"
#include "recording/injected_names.h"
#include "recording/samples.h"

static bool is_time(int64_t time_ns)
{
    return time_ns >= 0 && time_ns <= TIME_MAX_NS;
}

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

static bool load_channel(struct part *part, size_t series, struct scanner payload)
{
    struct inventory *inventory = &part->inventory;
    struct channel *channel = ARRAY_ADD(inventory->channels, inventory->channel_count);
    return channel && series + 1 == inventory->channel_count &&
           record_read(payload, CHUNK_CHANNEL, channel) && *channel->name &&
           is_time(channel->period_ns) && is_time(channel->window_ns) &&
           is_amount(channel->count_joules) && is_amount(channel->max_watts) &&
           is_amount(channel->low_factor) && is_amount(channel->high_factor);
}

static bool load_profile(struct part *part, size_t series, struct scanner payload)
{
    if (series >= part->inventory.channel_count)
        return false;
    struct sensor_profile *profile = &part->inventory.channels[series].profile;
    *profile = (struct sensor_profile){.model = model_unknown()};
    return record_read(payload, CHUNK_PROFILE, profile) &&
           (!sensor_profile_is_set(profile) || model_check(&profile->model, &(struct error){0}));
}

static bool load_metric(struct part *part, size_t series, struct scanner payload)
{
    struct inventory *inventory = &part->inventory;
    struct metric *metric = ARRAY_ADD(inventory->metrics, inventory->metric_count);
    return metric && series + 1 == inventory->metric_count && series < METRICS_MAX &&
           record_read(payload, CHUNK_METRIC, metric) && *metric->name && is_amount(metric->scale);
}

static bool load_span(struct part *part, struct scanner payload)
{
    struct span span = {.exit_status = -1};
    if (!record_read(payload, CHUNK_SPAN, &span) || span.number < 0 || span.number > RUNS_MAX ||
        !is_time(span.start_ns) || !is_time(span.end_ns) || span.start_ns == 0 ||
        (span.end_ns != 0 && span.end_ns < span.start_ns))
        return false;
    while (part->span_count <= (size_t)span.number) {
        if (!ARRAY_ADD(part->spans, part->span_count))
            return false;
    }
    part->spans[span.number] = span;
    return true;
}

static bool load_chunk(struct part *part, const struct chunk_head *head, struct scanner payload)
{
    struct inventory *inventory = &part->inventory;
    switch (head->type) {
    case CHUNK_HEADER:
        return record_read(payload, CHUNK_HEADER, &part->header);
    case CHUNK_ARGUMENT: {
        char **slot = ARRAY_ADD(part->command, part->command_count);
        return slot && (*slot = strndup((const char *)payload.next, head->length));
    }
    case CHUNK_CHANNEL:
        return load_channel(part, head->series, payload);
    case CHUNK_PROFILE:
        return load_profile(part, head->series, payload);
    case CHUNK_METRIC:
        return load_metric(part, head->series, payload);
    case CHUNK_UNAVAILABLE: {
        struct unavailable *entry = ARRAY_ADD(inventory->unavailable, inventory->unavailable_count);
        return entry && record_read(payload, CHUNK_UNAVAILABLE, entry);
    }
    case CHUNK_INJECTED:
        return injected_load(&part->injected, head->series, payload);
    case CHUNK_SPAN:
        return load_span(part, payload);
    case CHUNK_CLOCK:
        return record_read(payload, CHUNK_CLOCK, &part->clock) &&
               is_time(part->clock.monotonic_ns) && part->clock.realtime_ns >= 0 &&
               part->clock.realtime_ns <= INT64_MAX - 2 * TIME_MAX_NS &&
               part->clock.dropped_events >= 0;
    default:
        return true;
    }
}

static bool check_file_head(const struct part *part, struct error *error)
{
    uint8_t head[FILE_HEAD_SIZE];
    ssize_t length = pread(part->descriptor, head, sizeof head, 0);
    if (length < 0)
        return fail_system(error, errno, "cannot read %s", part->path);
    size_t magic_size = strlen(FORMAT_MAGIC);
    if (memcmp(head, FORMAT_MAGIC, (size_t)length < magic_size ? (size_t)length : magic_size) != 0)
        return fail(error, "%s is not a joules recording, or its first bytes are corrupt",
                    part->path);
    if (length == sizeof head && load_u32(head + magic_size) != FORMAT_VERSION)
        return fail(error, "%s has format version %u, and this joules reads version %d; update it",
                    part->path, load_u32(head + magic_size), FORMAT_VERSION);
    return true;
}

/* A span that never ended lasts as long as the file is known to be whole. */
static void close_spans(struct part *part)
{
    for (size_t i = 0; i < part->span_count; i++) {
        struct span *span = &part->spans[i];
        if (span->end_ns == 0)
            span->end_ns = part->clock.monotonic_ns;
        if (span->start_ns == 0 || span->start_ns < part->end_ns || span->end_ns < span->start_ns) {
            *span = (struct span){0};
            continue;
        }
        part->start_ns = part->start_ns ? part->start_ns : span->start_ns;
        part->end_ns = span->end_ns;
    }
    while (part->span_count > 0 && part->spans[part->span_count - 1].start_ns == 0)
        part->span_count--;
}

static bool load_part(struct part *part, struct error *error)
{
    if (!check_file_head(part, error))
        return false;
    part->header = (struct header){.rank = -1, .tariff = {NAN, NAN, NAN}, .work = NAN};
    struct cursor cursor = cursor_open(part->path, part->descriptor, part->end);
    struct chunk_head head;
    struct scanner payload;
    enum chunk_status status;
    bool ok = true;
    while (ok && (status = cursor_next(&cursor, &head, &payload, error)) == CHUNK_FOUND) {
        ok = load_chunk(part, &head, payload) || cursor_fail_malformed(&cursor, error);
        signposts_add(&part->signposts, &head, cursor.offset - head.length - CHUNK_HEAD_SIZE);
    }
    part->end = cursor.offset;
    part->inventory.named = part->header.named;
    cursor_close(&cursor);
    close_spans(part);
    return ok && status != CHUNK_FAILED;
}

static void part_free(struct part *part)
{
    for (size_t i = 0; i < part->command_count; i++)
        free(part->command[i]);
    free(part->command);
    free(part->spans);
    signposts_free(&part->signposts);
    injected_free(&part->injected);
    free(part->path);
    inventory_free(&part->inventory);
    close(part->descriptor);
}

/* Takes over the descriptor, which may be -1 with errno set. */
static bool add_part(struct recording *recording, const char *path, int descriptor,
                     struct error *error)
{
    if (descriptor < 0)
        return fail_system(error, errno, "cannot open %s", path);
    struct part *part = ARRAY_ADD(recording->parts, recording->count);
    if (!part) {
        close(descriptor);
        return fail_memory(error);
    }
    struct stat status;
    part->descriptor = descriptor;
    part->path = strdup(path);
    if (!part->path)
        return fail_memory(error);
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file", path);
    part->end = status.st_size;
    if (!load_part(part, error))
        return false;
    if (part->span_count < 2) {
        notes_add(&recording->empty_files, "%s", path);
        part_free(part);
        recording->count--;
    }
    return true;
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    int by_host = strverscmp(a->header.host, b->header.host);
    return by_host ? by_host : (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int64_t start_unix_ns(const struct part *part)
{
    const struct clock_record *clock = &part->clock;
    return clock->realtime_ns
               ? greater_ns(clock->realtime_ns - clock->monotonic_ns + part->start_ns, 0)
               : 0;
}

/* A host's writers share a clock, so its first one places them all. */
static void lay_out_axis(struct recording *recording)
{
    recording->start_unix_ns = INT64_MAX;
    for (int pass = 0; pass < 2; pass++) {
        const struct part *first = NULL;
        for (size_t i = 0; i < recording->count; i++) {
            struct part *part = &recording->parts[i];
            if (!first || strcmp(first->header.host, part->header.host) != 0)
                first = part;
            if (pass == 0) {
                recording->start_unix_ns =
                    lesser_ns(recording->start_unix_ns, start_unix_ns(first));
                continue;
            }
            int64_t late_ns =
                recording->start_unix_ns ? start_unix_ns(first) - recording->start_unix_ns : 0;
            part->axis_ns = lesser_ns(late_ns, TIME_MAX_NS) - first->start_ns;
            recording->length_ns = greater_ns(recording->length_ns, part->end_ns + part->axis_ns);
        }
    }
}

static bool finish(struct recording *recording, const char *path, struct error *error)
{
    if (recording->count == 0 && recording->empty_files.count > 0)
        return fail(error, "%s holds no measurement: it was cut short before the command had run",
                    path);
    if (recording->count == 0)
        return fail(error, "%s is not a recording: it holds no " FILE_SUFFIX " file", path);
    qsort(recording->parts, recording->count, sizeof *recording->parts, compare_parts);
    for (size_t i = 1; i < recording->count; i++) {
        if (strcmp(recording->parts[i].header.run, recording->parts[0].header.run) != 0)
            return fail(error, "%s and %s are from different runs; move them apart",
                        recording->parts[0].path, recording->parts[i].path);
    }
    lay_out_axis(recording);
    return injected_names_settle(recording) || fail_memory(error);
}

bool recording_open(struct recording *recording, const char *path, struct error *error)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_part(recording, path, open(path, flags), error) &&
               finish(recording, path, error);
    if (access(path, R_OK | X_OK) != 0)
        return fail_system(error, errno, "cannot open %s", path);
    struct listing files = sysfs_list(path);
    bool ok = true;
    for (int i = 0; i < files.count && ok; i++) {
        char file[PATH_MAX];
        text_set(file, sizeof file, "%s/%s", path, files.entries[i]->d_name);
        if (directory_is_recording_file(files.entries[i]->d_name))
            ok = add_part(recording, file, open(file, flags), error);
    }
    listing_free(&files);
    return ok && finish(recording, path, error);
}

bool recording_open_descriptor(struct recording *recording, const char *name, int descriptor,
                               struct error *error)
{
    return add_part(recording, name, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), error) &&
           finish(recording, name, error);
}

void recording_close(struct recording *recording)
{
    for (size_t i = 0; i < recording->count; i++)
        part_free(&recording->parts[i]);
    free(recording->parts);
    notes_free(&recording->empty_files);
    *recording = (struct recording){0};
}
