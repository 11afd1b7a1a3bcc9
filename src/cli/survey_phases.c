/* The load of a log, from its phases. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "cli/survey_log.h"
#include "recording/feed.h"

/* Beyond the phases, the device is taken to be at rest for this long. */
#define MARGIN_NS SECOND_NS
#define SQUARE_CYCLES_MIN 4

/* Whether the name is one of the words, perhaps with a number: high, Low-3. */
static bool is_named(const char *name, const char *const *words)
{
    for (; *words; words++) {
        size_t length = strlen(*words);
        if (strncasecmp(name, *words, length) == 0 &&
            (!name[length] ||
             (length > 1 && !name[length + strspn(name + length, " _-0123456789")])))
            return true;
    }
    return false;
}

struct reader {
    struct survey *survey;
    size_t depths[2]; /* of rests, and of loads */
    int64_t busy_since_ns;
    bool started;
    char guessed[EVENT_TEXT_MAX + 1]; /* a name that is only taken to be a load */
};

static bool is_busy(const struct reader *reader)
{
    return reader->depths[1] && !reader->depths[0];
}

static bool take(struct reader *reader, const struct event *event, int64_t time_ns)
{
    static const char *const rests[] = {"low", "off", "idle", "rest", "sleep", "0", NULL};
    static const char *const loads[] = {"high", "on", "busy", "load", "active", "1", NULL};
    struct survey *survey = reader->survey;
    bool begins = event->kind == EVENT_BEGIN || event->kind == EVENT_RESUME;
    if (!begins && event->kind != EVENT_END)
        return true;
    bool load = !is_named(event->text, rests);
    if (load && !is_named(event->text, loads))
        text_set(reader->guessed, sizeof reader->guessed, "%s", event->text);
    if (!reader->started)
        survey->known.start_ns = time_ns - (load ? MARGIN_NS : 0);
    reader->started = true;
    survey->known.end_ns = time_ns + (load ? MARGIN_NS : 0);
    bool was_busy = is_busy(reader);
    if (begins)
        reader->depths[load]++;
    else if (reader->depths[load])
        reader->depths[load]--;
    if (!was_busy)
        reader->busy_since_ns = time_ns;
    return !was_busy || is_busy(reader) || time_ns == reader->busy_since_ns ||
           survey_add_burst(survey, (struct burst){reader->busy_since_ns, time_ns});
}

/* Runs of bursts that keep a pace to within a tenth. */
static bool find_square_waves(struct survey *survey)
{
    const struct burst *bursts = survey->bursts;
    for (size_t first = 0, last = 0; first + 1 < survey->burst_count; first = last) {
        int64_t period_ns = bursts[first + 1].start_ns - bursts[first].start_ns;
        for (last = first + 1; last + 1 < survey->burst_count; last++) {
            if (llabs(bursts[last + 1].start_ns - bursts[last].start_ns - period_ns) >
                period_ns / 10)
                break;
        }
        if (last - first < SQUARE_CYCLES_MIN)
            continue;
        struct stage *stage = ARRAY_ADD(survey->stages, survey->stage_count);
        if (!stage)
            return false;
        *stage = (struct stage){STAGE_SQUARE, bursts[first].start_ns, bursts[last].start_ns};
        stage->period_ns = (stage->end_ns - stage->start_ns) / (int64_t)(last - first);
    }
    return true;
}

/* A phase that was cut to fit the log has no true edge there. */
static bool has_edge(const struct survey *survey, const struct host *host)
{
    const struct burst *burst = survey->bursts;
    return survey->burst_count > 1 ||
           (survey->burst_count == 1 && (burst->start_ns > host->start_ns + host->axis_ns ||
                                         burst->end_ns < host->end_ns + host->axis_ns));
}

bool survey_read_phases(struct survey *survey, const struct host *host, struct error *error)
{
    struct reader reader = {survey};
    struct feed feed;
    const struct event *event;
    enum chunk_status status = CHUNK_NONE;
    bool ok = feed_open(&feed, host, error);
    while (ok && (status = feed_peek(&feed, &event, error)) == CHUNK_FOUND) {
        ok = take(&reader, event, event->time_ns + host->axis_ns) || fail_memory(error);
        feed_pop(&feed);
    }
    feed_close(&feed);
    if (!ok || status == CHUNK_FAILED)
        return false;
    if (!has_edge(survey, host))
        return fail(error,
                    "--phases: the load is %s throughout %s, so there is no edge to judge by; name "
                    "the phases high and low",
                    survey->burst_count ? "high" : "low", survey->device);
    if (*reader.guessed)
        notes_add(&survey->notes,
                  "phases such as '%s' are taken to be one and the same high load; rests are named "
                  "low, off, idle, rest or sleep",
                  reader.guessed);
    text_set(survey->load, sizeof survey->load, "%zu burst%s of load", survey->burst_count,
             survey->burst_count == 1 ? "" : "s");
    return find_square_waves(survey) || fail_memory(error);
}
