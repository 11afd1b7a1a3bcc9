/* The payload of a chunk of samples: a channel's or a metric's readings, each relative to the last.
 */
#pragma once

#include "base/bytes.h"
#include "sensor/channel.h"
#include "sensor/metric.h"

/* No clock shows more, and differences of such times cannot overflow. */
#define TIME_MAX_NS (INT64_MAX / 16)

/* `last` starts zeroed in each chunk. */
void sample_write(struct bytes *bytes, struct reading *last, const struct reading *reading);

/* Turns `reading` from the last one into the next. */
void sample_read(struct scanner *restrict scanner, struct reading *restrict reading);

/* The same two for a metric. */
void metric_sample_write(struct bytes *bytes, struct metric_reading *last,
                         const struct metric_reading *reading);
void metric_sample_read(struct scanner *scanner, struct metric_reading *reading);

/* Reads a number that must be a possible time or duration. */
static inline int64_t scan_time_ns(struct scanner *scanner, int64_t base_ns)
{
    uint64_t step_ns = scan_unsigned(scanner);
    if (step_ns <= (uint64_t)(TIME_MAX_NS - base_ns))
        return base_ns + (int64_t)step_ns;
    scanner->failed = true;
    return base_ns;
}
