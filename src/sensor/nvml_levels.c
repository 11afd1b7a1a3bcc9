/* The levels of NVIDIA's cards. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "abi/nvml.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "sensor/levels.h"

/* The driver's own period. Polling faster would only compete with the reads of power. */
#define CARD_INTERVAL_NS (100 * MILLISECOND_NS)

enum {
    SM_CLOCK,
    MEMORY_CLOCK,
    TEMPERATURE,
    UTILISATION,
    MEMORY_UTILISATION,
    FIRST_REASON,
};

static const struct level levels[FIRST_REASON] = {
    [SM_CLOCK] = {"clock", "Hz", 1e6},
    [MEMORY_CLOCK] = {"memory_clock", "Hz", 1e6},
    [TEMPERATURE] = {"temperature", "C", 1},
    [UTILISATION] = {"utilisation", "", 0.01},
    [MEMORY_UTILISATION] = {"memory_utilisation", "", 0.01},
};

static const struct {
    const char *name;
    enum nvml_reason bit;
} reasons[] = {
    {"throttle.idle", NVML_REASON_IDLE},
    {"throttle.clock_setting", NVML_REASON_CLOCK_SETTING},
    {"throttle.power_cap", NVML_REASON_POWER_CAP},
    {"throttle.hardware_slowdown", NVML_REASON_HARDWARE_SLOWDOWN},
    {"throttle.sync_boost", NVML_REASON_SYNC_BOOST},
    {"throttle.thermal", NVML_REASON_THERMAL},
    {"throttle.hardware_thermal", NVML_REASON_HARDWARE_THERMAL},
    {"throttle.power_brake", NVML_REASON_POWER_BRAKE},
    {"throttle.display_clock", NVML_REASON_DISPLAY_CLOCK},
    {"throttle.board_limit", NVML_REASON_BOARD_LIMIT},
    {"throttle.reliability", NVML_REASON_RELIABILITY},
};

struct card {
    struct nvml nvml;
    char uuid[NVML_TEXT_SIZE];
    bool started;
    struct nvml_device *device;
    unsigned long long supported_reasons;
    struct metric metrics[FIRST_REASON + ARRAY_LENGTH(reasons)];
};

/* It is left to the first read, since any call may hang. */
static bool open_card(struct card *card)
{
    const struct nvml *nvml = &card->nvml;
    card->started = card->started || nvml->init() == NVML_STATUS_OK;
    struct nvml_device *device;
    if (!card->started || nvml->by_uuid(card->uuid, &device) != NVML_STATUS_OK)
        return false;
    card->device = device;
    int (*call)(struct nvml_device *, unsigned long long *) =
        nvml->supported_reasons ? nvml->supported_reasons : nvml->old_supported_reasons;
    /* Every driver knows the older reasons. */
    if (!call || call(device, &card->supported_reasons) != NVML_STATUS_OK)
        card->supported_reasons = NVML_REASON_BOARD_LIMIT - 1;
    return true;
}

static struct metric_reading outcome(int status, int64_t value)
{
    int code = nvml_status_errno(status);
    return (struct metric_reading){
        .known = !code, .lacking = code == ENOTSUP || code == EACCES, .value = value};
}

static struct metric_reading read_one(int (*call)(struct nvml_device *, unsigned, unsigned *),
                                      struct nvml_device *device, unsigned which)
{
    unsigned value = 0;
    int status = call ? call(device, which, &value) : NVML_STATUS_FUNCTION_NOT_FOUND;
    return outcome(status, value);
}

static void read_reasons(const struct card *card, struct metric_reading *readings)
{
    int (*call)(struct nvml_device *, unsigned long long *) =
        card->nvml.reasons ? card->nvml.reasons : card->nvml.old_reasons;
    unsigned long long bits = 0;
    int status = call ? call(card->device, &bits) : NVML_STATUS_FUNCTION_NOT_FOUND;
    for (size_t i = 0; i < ARRAY_LENGTH(reasons); i++) {
        bool supported = card->supported_reasons & reasons[i].bit;
        readings[i] =
            outcome(supported ? status : NVML_STATUS_NOT_SUPPORTED, (bits & reasons[i].bit) != 0);
    }
}

static void card_read(void *state, struct metric_reading *readings)
{
    struct card *card = state;
    const struct nvml *nvml = &card->nvml;
    if (!card->device && !open_card(card))
        return;
    readings[SM_CLOCK] = read_one(nvml->clock_mhz, card->device, NVML_DOMAIN_SM);
    readings[MEMORY_CLOCK] = read_one(nvml->clock_mhz, card->device, NVML_DOMAIN_MEMORY);
    readings[TEMPERATURE] = read_one(nvml->temperature_c, card->device, NVML_THERMOMETER_DIE);
    struct nvml_utilisation busy = {0};
    int status =
        nvml->utilisation ? nvml->utilisation(card->device, &busy) : NVML_STATUS_FUNCTION_NOT_FOUND;
    readings[UTILISATION] = outcome(status, busy.gpu_percent);
    readings[MEMORY_UTILISATION] = outcome(status, busy.memory_percent);
    read_reasons(card, &readings[FIRST_REASON]);
}

static void card_close(void *state)
{
    struct card *card = state;
    if (card->started && card->nvml.shutdown)
        card->nvml.shutdown();
    free(card);
}

static void add_card(const struct channel *channel, struct probes *probes)
{
    struct error error;
    struct card *card = calloc(1, sizeof *card);
    if (!card || !nvml_load(&card->nvml, &error) || !card->nvml.by_uuid) {
        free(card);
        return;
    }
    text_set(card->uuid, sizeof card->uuid, "%s", channel->id);
    for (size_t i = 0; i < ARRAY_LENGTH(card->metrics); i++) {
        struct level level =
            i < FIRST_REASON ? levels[i] : (struct level){reasons[i - FIRST_REASON].name, "", 1};
        card->metrics[i] = level_metric(channel->name, level, "nvml");
    }
    probes_add(probes, (struct probe){.state = card,
                                      .read = card_read,
                                      .close = card_close,
                                      .metrics = card->metrics,
                                      .metric_count = ARRAY_LENGTH(card->metrics),
                                      .min_interval_ns = CARD_INTERVAL_NS});
}

void nvml_levels_find(const struct channel *channels, size_t count, struct probes *probes)
{
    for (size_t i = 0; i < count; i++) {
        const struct channel *channel = &channels[i];
        if (strcmp(channel->sensor, "nvml") == 0 && channel->component == COMPONENT_GPU &&
            !channel->part && !channel->hidden)
            add_card(channel, probes);
    }
}
