/* src/abi/cupti.h against NVIDIA's header, which keeps the records of earlier releases too. */
#include <cupti_activity.h>
#include <cupti_version.h>

#include "../loads/abi.h"
#include "abi/cupti.h"

#define TABLE struct cupti

SAME_VALUE(CUPTI_STATUS_OK, CUPTI_SUCCESS);
SAME_VALUE(CUPTI_STATUS_NO_MORE, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME_VALUE(CUPTI_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME_VALUE(CUPTI_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_VALUE(sizeof(int), sizeof(CUptiResult));
SAME_VALUE(sizeof(unsigned), sizeof(CUpti_ActivityKind));
static_assert(CUPTI_API_VERSION < CUPTI_FIRST_UNKNOWN_VERSION, "this release is served");

#define SAME_FIELD(Record, ours, theirs)                                                           \
    SAME_VALUE(offsetof(struct cupti_kernel, ours), offsetof(Record, theirs));                     \
    SAME_VALUE(sizeof((struct cupti_kernel){0}.ours), sizeof((Record){0}.theirs))
#define SAME_START(Record)                                                                         \
    SAME_FIELD(Record, kind, kind);                                                                \
    SAME_FIELD(Record, start_ns, start);                                                           \
    SAME_FIELD(Record, end_ns, end);                                                               \
    SAME_FIELD(Record, device, deviceId);                                                          \
    SAME_FIELD(Record, stream, streamId);                                                          \
    SAME_FIELD(Record, name, name)

SAME_START(CUpti_ActivityKernel4);
SAME_START(CUpti_ActivityKernel5);
SAME_START(CUpti_ActivityKernel6);
SAME_START(CUpti_ActivityKernel7);
SAME_START(CUpti_ActivityKernel8);
SAME_START(CUpti_ActivityKernel9);
SAME_START(CUpti_ActivityKernel10);
SAME_START(CUpti_ActivityKernel11);
SAME_START(CUpti_ActivityKernel12);
SAME_START(CUpti_ActivityKernel13);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define CALLS(EACH, Status, Kind, Context, Record)                                                 \
    EACH(version, cuptiGetVersion, Status, uint32_t *)                                             \
    EACH(error_text, cuptiGetResultString, Status, Status, const char **)                          \
    EACH(now, cuptiGetTimestamp, Status, uint64_t *)                                               \
    EACH(set_callbacks, cuptiActivityRegisterCallbacks, Status,                                    \
         void (*)(uint8_t **, size_t *, size_t *),                                                 \
         void (*)(Context, uint32_t, uint8_t *, size_t, size_t))                                   \
    EACH(enable, cuptiActivityEnable, Status, Kind)                                                \
    EACH(flush, cuptiActivityFlushAll, Status, uint32_t)                                           \
    EACH(next_record, cuptiActivityGetNextRecord, Status, uint8_t *, size_t, Record **)            \
    EACH(dropped, cuptiActivityGetNumDroppedRecords, Status, Context, uint32_t, size_t *)
/* NOLINTEND(bugprone-macro-parentheses) */

CALLS(OURS_FITS, int, unsigned, void *, const struct cupti_kernel)
CALLS(THEIRS_FITS, CUptiResult, CUpti_ActivityKind, CUcontext, CUpti_Activity)
