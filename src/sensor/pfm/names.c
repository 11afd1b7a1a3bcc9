/* Turns the names of performance counters into perf's codes, through libpfm4. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/text.h"
#include "sensor/counter_names.h"

/* With it, libpfm4 also finds PMU::EVENT for a PMU that is not there. */
#define ALL_PMUS "LIBPFM_ENCODE_INACTIVE"

/* perf stat has these, and libpfm4 4.13 does not. */
static const struct {
    const char *name;
    uint64_t config;
} software_events[] = {
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS},
};

/* Returns whether the PMU is a part of this machine's cores, or the kernel itself. */
static bool judge_pmu(const pfm_pmu_info_t *pmu, struct counter_name *name)
{
    bool uncore = pmu->type == PFM_PMU_TYPE_UNCORE;
    name->verdict = uncore ? COUNTER_OUTSIDE_CORES : COUNTER_OF_OTHER_CPU;
    text_set(name->detail, sizeof name->detail, "%s", pmu->desc);
    return pmu->is_present && !uncore;
}

static void search_other_pmus(struct counter_name *name)
{
    name->verdict = COUNTER_UNKNOWN;
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        char qualified[2 * sizeof name->text];
        if (pfm_get_pmu_info((pfm_pmu_t)id, &pmu) == PFM_SUCCESS && !pmu.is_present &&
            text_set(qualified, sizeof qualified, "%s::%s", pmu.name, name->text) &&
            pfm_find_event(qualified) >= 0)
            judge_pmu(&pmu, name);
    }
}

static bool is_of_our_cores(int index, struct counter_name *name)
{
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    return pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS ||
           pfm_get_pmu_info(event.pmu, &pmu) != PFM_SUCCESS || judge_pmu(&pmu, name);
}

static void encode_one(struct counter_name *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(software_events); i++) {
        if (strcasecmp(name->text, software_events[i].name) == 0) {
            name->type = PERF_TYPE_SOFTWARE;
            name->config[0] = software_events[i].config;
            return;
        }
    }
    int index = pfm_find_event(name->text);
    if (index >= 0 && !is_of_our_cores(index, name))
        return;
    struct perf_event_attr attributes = {0};
    pfm_perf_encode_arg_t argument = {.attr = &attributes, .size = sizeof argument};
    int status = pfm_get_os_event_encoding(name->text, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
                                           PFM_OS_PERF_EVENT, &argument);
    if (status == PFM_ERR_NOTFOUND) {
        search_other_pmus(name);
        return;
    }
    name->verdict = status == PFM_SUCCESS ? COUNTER_ENCODED : COUNTER_MALFORMED;
    text_set(name->detail, sizeof name->detail, "%s", pfm_strerror(status));
    name->type = attributes.type;
    name->config[0] = attributes.config;
    name->config[1] = attributes.config1;
    name->config[2] = attributes.config2;
    name->exclude_user = attributes.exclude_user;
    name->exclude_kernel = attributes.exclude_kernel;
    name->exclude_hypervisor = attributes.exclude_hv;
    name->exclude_host = attributes.exclude_host;
    name->exclude_guest = attributes.exclude_guest;
}

static void encode(struct counter_name *names, size_t count)
{
    bool was_set = getenv(ALL_PMUS) != NULL;
    setenv(ALL_PMUS, "1", 0);
    /* If this fails, so does each name, with the reason. */
    pfm_initialize();
    if (!was_set)
        unsetenv(ALL_PMUS);
    for (size_t i = 0; i < count; i++)
        encode_one(&names[i]);
    pfm_terminate();
}

const struct counter_names_module joules_module = {encode};
