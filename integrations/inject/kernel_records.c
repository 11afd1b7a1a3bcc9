#include "kernel_records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "messenger.h"

/* CUPTI uses the wall clock, which keeps pace with ours unless it is set, or the machine sleeps. */
#define CLOCK_STEP_NS MILLISECOND_NS
#define PAIRINGS 5
/* For CUPTI's own conversion from the device's clock. */
#define SLACK_NS (10 * MILLISECOND_NS)

/* Of several readings, the one that our clock brackets most closely. */
static int read_offset(const struct cupti *cupti, int64_t *offset_ns)
{
    int64_t narrowest_ns = INT64_MAX;
    for (int i = 0; i < PAIRINGS; i++) {
        uint64_t theirs_ns;
        int64_t before_ns = clock_now_ns();
        int status = cupti->now(&theirs_ns);
        int64_t width_ns = clock_now_ns() - before_ns;
        if (status != CUPTI_STATUS_OK)
            return status;
        if (width_ns < narrowest_ns) {
            narrowest_ns = width_ns;
            *offset_ns = (int64_t)((uint64_t)(before_ns + width_ns / 2) - theirs_ns);
        }
    }
    return CUPTI_STATUS_OK;
}

bool kernel_records_start(struct kernel_records *records, struct error *error)
{
    records->trusted_ns = clock_now_ns() - SLACK_NS;
    return cupti_check(&records->cupti, read_offset(&records->cupti, &records->offset_ns),
                       "read CUPTI's clock", error);
}

/* After a step, nothing tells on which side of it an earlier kernel was dated. */
static void follow_clock(struct kernel_records *records)
{
    int64_t before_ns = records->offset_ns;
    read_offset(&records->cupti, &records->offset_ns);
    if (llabs(records->offset_ns - before_ns) > CLOCK_STEP_NS)
        records->trusted_ns = clock_now_ns();
}

bool kernel_records_identify(struct kernel_records *records)
{
    const struct cuda *cuda = &records->cuda;
    int count;
    if (records->device_count > 0 || cuda->count(&count) != CUDA_STATUS_OK)
        return records->device_count > 0;
    records->device_count = count < DEVICES_MAX ? count : DEVICES_MAX;
    for (int i = 0; i < records->device_count; i++) {
        int device;
        struct cuda_uuid uuid;
        if (cuda->device(&device, i) == CUDA_STATUS_OK &&
            cuda->uuid(&uuid, device) == CUDA_STATUS_OK)
            cuda_uuid_text(&uuid, records->gpus[i]);
    }
    return count > 0;
}

static void send_kernel(struct kernel_records *records, const struct cupti_kernel *record,
                        int64_t now_ns)
{
    struct guest_kernel kernel = {
        .start_ns = (int64_t)(record->start_ns + (uint64_t)records->offset_ns),
        .end_ns = (int64_t)(record->end_ns + (uint64_t)records->offset_ns),
        .stream = record->stream,
    };
    if (record->start_ns == 0 || kernel.start_ns < records->trusted_ns ||
        kernel.end_ns < kernel.start_ns || kernel.end_ns > now_ns + SLACK_NS) {
        records->untimed++;
        return;
    }
    if (record->device < DEVICES_MAX && *records->gpus[record->device])
        text_set(kernel.gpu, sizeof kernel.gpu, "%s", records->gpus[record->device]);
    else
        text_set(kernel.gpu, sizeof kernel.gpu, "CUDA device %" PRIu32, record->device);
    messenger_send_kernel(&kernel, record->name ? record->name : "(unnamed)");
}

void kernel_records_send(struct kernel_records *records, uint8_t *buffer, size_t used)
{
    if (used == 0)
        return;
    kernel_records_identify(records);
    follow_clock(records);
    int64_t now_ns = clock_now_ns();
    const struct cupti_kernel *record = NULL;
    int status;
    while ((status = records->cupti.next_record(buffer, used, &record)) == CUPTI_STATUS_OK) {
        if (record->kind == CUPTI_KIND_CONCURRENT_KERNEL)
            send_kernel(records, record, now_ns);
    }
    records->unreadable |= status != CUPTI_STATUS_NO_MORE;
}

void kernel_records_count_dropped(struct kernel_records *records)
{
    size_t count = 0;
    if (records->cupti.dropped(NULL, 0, &count) == CUPTI_STATUS_OK && count > 0) {
        records->dropped += count;
        messenger_drop(count);
    }
}

void kernel_records_finish(const struct kernel_records *records)
{
    if (records->dropped > 0)
        messenger_note("CUPTI dropped the records of %" PRIu64 " CUDA kernels", records->dropped);
    if (records->untimed > 0)
        messenger_note("%" PRIu64 " CUDA kernels are missing from the regions, as CUPTI gave no "
                       "usable times: they still ran at the exit, or the system's clock was set",
                       records->untimed);
    if (records->unreadable)
        messenger_note("CUDA kernels may be missing from the regions: CUPTI could not read some "
                       "of its own records");
}
