/* The levels of AMD's and Intel's cards, from their drivers' files. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "sensor/amd_card.h"
#include "sensor/intel_gpu.h"
#include "sensor/level_files.h"
#include "sensor/levels.h"

/* A read is a message to the card's firmware, or wakes a part of the card. */
#define CARD_INTERVAL_NS (50 * MILLISECOND_NS)

struct level_source {
    struct level level;
    const char *files[2]; /* the first that is there */
};

/* Source: Linux, drivers/gpu/drm/amd/pm/amdgpu_pm.c. The MI300 has no edge, only a junction. */
static const struct level_source amd_in_hwmon[] = {
    {{"clock", "Hz", 1}, {"freq1_input"}},
    {{"memory_clock", "Hz", 1}, {"freq2_input"}},
    {{"temperature", "C", 1e-3}, {"temp1_input", "temp2_input"}},
};
static const struct level_source amd_in_device[] = {
    {{"utilisation", "", 0.01}, {"gpu_busy_percent"}},
    {{"memory_utilisation", "", 0.01}, {"mem_busy_percent"}},
};

/* For i915, then xe. Source: Linux, intel_gt_sysfs_pm.c, xe_gt_freq.c and xe_gt_throttle.c. */
static const struct level_source intel_in_tile[] = {
    {{"clock", "Hz", 1e6}, {"rps_act_freq_mhz", "freq0/act_freq"}},
    {{"throttle.pl1", "", 1}, {"throttle_reason_pl1", "freq0/throttle/reason_pl1"}},
    {{"throttle.pl2", "", 1}, {"throttle_reason_pl2", "freq0/throttle/reason_pl2"}},
    {{"throttle.pl4", "", 1}, {"throttle_reason_pl4", "freq0/throttle/reason_pl4"}},
    {{"throttle.thermal", "", 1}, {"throttle_reason_thermal", "freq0/throttle/reason_thermal"}},
    {{"throttle.prochot", "", 1}, {"throttle_reason_prochot", "freq0/throttle/reason_prochot"}},
    {{"throttle.ratl", "", 1}, {"throttle_reason_ratl", "freq0/throttle/reason_ratl"}},
    {{"throttle.vr_thermalert", "", 1},
     {"throttle_reason_vr_thermalert", "freq0/throttle/reason_vr_thermalert"}},
    {{"throttle.vr_tdc", "", 1}, {"throttle_reason_vr_tdc", "freq0/throttle/reason_vr_tdc"}},
};
static const struct level_source intel_in_hwmon = {{"temperature", "C", 1e-3},
                                                   {"temp1_input", "temp2_input"}};

struct card {
    struct level_files files;
    char name[CHANNEL_NAME_MAX];
    const char *driver;
    char note[64];
};

static void add_levels(struct card *card, const char *directory, const struct level_source *sources,
                       size_t count)
{
    for (size_t i = 0; i < count && *directory; i++) {
        const char *const *files = sources[i].files;
        struct metric metric = level_metric(card->name, sources[i].level, card->driver);
        text_set(metric.note, sizeof metric.note, "%s", card->note);
        if (!level_files_add(&card->files, &metric, LEVEL_HIGHEST, directory, files[0]) && files[1])
            level_files_add(&card->files, &metric, LEVEL_HIGHEST, directory, files[1]);
    }
}

static bool is_measured(const struct channel *channels, size_t count, const char *address)
{
    for (size_t i = 0; i < count; i++) {
        if (text_after(channels[i].id, address))
            return true;
    }
    return false;
}

void amd_levels_find(const struct channel *channels, size_t count, struct probes *probes)
{
    struct amd_cards cards = {0};
    amd_cards_list(&cards);
    amd_cards_arrange(&cards);
    for (size_t i = 0; i < cards.count; i++) {
        const struct amd_card *amd = &cards.items[i];
        const struct amd_card *first = amd->second_die && amd->other_die ? amd->other_die : amd;
        if (amd->hidden_by || !is_measured(channels, count, first->address))
            continue;
        bool module = amd->kind == AMD_MODULE;
        struct card card = {.driver = "amdgpu"};
        text_set(card.name, sizeof card.name, "%s%d", module ? "module" : "gpu", amd->number);
        text_set(card.note, sizeof card.note, "%s", module ? "of the module's GPU" : "");
        add_levels(&card, amd->hwmon, amd_in_hwmon, ARRAY_LENGTH(amd_in_hwmon));
        add_levels(&card, amd->directory, amd_in_device, ARRAY_LENGTH(amd_in_device));
        level_files_finish(&card.files, CARD_INTERVAL_NS, probes);
    }
    amd_cards_free(&cards);
}

/* Appends /FOLDER and its first entry with the prefix. Without one, the path becomes "". */
static bool descend(char path[SYSFS_PATH_MAX], const char *folder, const char *prefix)
{
    text_append(path, SYSFS_PATH_MAX, "/%s", folder);
    struct listing listing = sysfs_list(path);
    bool found = false;
    for (int i = 0, number; i < listing.count && !found; i++) {
        const char *name = listing.entries[i]->d_name;
        found =
            text_numbered(name, prefix, &number) && text_append(path, SYSFS_PATH_MAX, "/%s", name);
    }
    listing_free(&listing);
    if (!found)
        *path = '\0';
    return found;
}

static void add_intel_card(const struct intel_gpu *gpu, struct probes *probes)
{
    int tile = __builtin_ctz(gpu->visible_tiles);
    struct card card = {.driver = "xe"};
    text_set(card.name, sizeof card.name, "gpu%d", gpu->position);
    char folder[24];
    char path[SYSFS_PATH_MAX];
    text_set(folder, sizeof folder, "tile%d", tile);
    text_set(path, sizeof path, "%s", gpu->directory);
    if (!descend(path, folder, "gt")) {
        text_set(path, sizeof path, "%s", gpu->directory);
        if (descend(path, "drm", "card"))
            text_append(path, sizeof path, "/gt/gt%d", tile);
    }
    char chip[SYSFS_PATH_MAX];
    char driver[24];
    text_set(chip, sizeof chip, "%s", gpu->directory);
    if (descend(chip, "hwmon", "hwmon") && sysfs_text(chip, "name", driver, sizeof driver) == 0 &&
        text_after(driver, "i915"))
        card.driver = "i915";
    add_levels(&card, chip, &intel_in_hwmon, 1);
    if (gpu->tile_count > 1)
        text_set(card.note, sizeof card.note, "of tile %d, the first that the job sees", tile);
    add_levels(&card, path, intel_in_tile, ARRAY_LENGTH(intel_in_tile));
    level_files_finish(&card.files, CARD_INTERVAL_NS, probes);
}

void intel_levels_find(const struct channel *channels, size_t count, struct probes *probes)
{
    struct intel_gpus gpus;
    intel_gpus_list(&gpus);
    for (size_t i = 0; i < gpus.count; i++) {
        const struct intel_gpu *gpu = &gpus.items[i];
        if (intel_gpu_is_card(gpu) && gpu->visible_tiles &&
            is_measured(channels, count, gpu->address))
            add_intel_card(gpu, probes);
    }
    free(gpus.items);
}
