#include "recording/samples.h"

enum {
    WITH_COUNT = 1,
    WITH_POWER = 2,
    WITH_ERROR = 4,
    WITH_DURATION = 8,
    WITH_INTERVAL = 16,
    WITH_SUSPEND = 32,
    WITH_MISS = 64,
    ALL_FLAGS = 127,
};

enum {
    WITH_VALUE = 1,
    WITH_TURNS = 2,
    ALL_METRIC_FLAGS = 3,
};

/* Modulo 2^64, so that nothing overflows. */
static int64_t change(int64_t from, int64_t to)
{
    return (int64_t)((uint64_t)to - (uint64_t)from);
}

static int64_t scan_changed(struct scanner *scanner, int64_t from)
{
    return (int64_t)((uint64_t)from + (uint64_t)scan_signed(scanner));
}

void sample_write(struct bytes *bytes, struct reading *last, const struct reading *reading)
{
    unsigned flags =
        (reading->has_count ? WITH_COUNT : 0) | (reading->has_power ? WITH_POWER : 0) |
        (reading->error ? WITH_ERROR : 0) | (reading->duration_ns ? WITH_DURATION : 0) |
        (reading->interval_ns != last->interval_ns ? WITH_INTERVAL : 0) |
        (reading->suspended_ns ? WITH_SUSPEND : 0) | (reading->missed_ns ? WITH_MISS : 0);
    uint8_t *start = bytes_room(bytes, 4 * NUMBER_SIZE_MAX);
    if (!start)
        return;
    uint8_t *next = store_unsigned(start, flags);
    next = store_unsigned(next, (uint64_t)(reading->time_ns - last->time_ns));
    last->time_ns = reading->time_ns;
    last->interval_ns = reading->interval_ns;
    if (flags & WITH_COUNT) {
        next = store_unsigned(next, zigzag((int64_t)(reading->count - last->count)));
        last->count = reading->count;
    }
    if (flags & WITH_POWER) {
        next = store_unsigned(next, zigzag(change(last->power_uw, reading->power_uw)));
        last->power_uw = reading->power_uw;
    }
    bytes->size += (size_t)(next - start);
    if (flags < WITH_ERROR)
        return;
    if (flags & WITH_ERROR)
        bytes_put_unsigned(bytes, (uint64_t)reading->error);
    if (flags & WITH_DURATION)
        bytes_put_unsigned(bytes, (uint64_t)reading->duration_ns);
    if (flags & WITH_INTERVAL)
        bytes_put_unsigned(bytes, (uint64_t)reading->interval_ns);
    if (flags & WITH_SUSPEND)
        bytes_put_unsigned(bytes, (uint64_t)reading->suspended_ns);
    if (flags & WITH_MISS)
        bytes_put_unsigned(bytes, (uint64_t)reading->missed_ns);
}

static __attribute__((noinline)) void read_rare_fields(struct scanner *scanner, uint64_t flags,
                                                       struct reading *reading)
{
    scanner->failed |= flags > ALL_FLAGS;
    reading->error = flags & WITH_ERROR ? (int)(scan_unsigned(scanner) & 0xffff) : 0;
    reading->duration_ns = flags & WITH_DURATION ? scan_time_ns(scanner, 0) : 0;
    if (flags & WITH_INTERVAL)
        reading->interval_ns = scan_time_ns(scanner, 0);
    reading->suspended_ns = flags & WITH_SUSPEND ? scan_time_ns(scanner, 0) : 0;
    reading->missed_ns = flags & WITH_MISS ? scan_time_ns(scanner, 0) : 0;
}

__attribute__((flatten)) void sample_read(struct scanner *restrict scanner,
                                          struct reading *restrict reading)
{
    uint64_t flags = scan_unsigned(scanner);
    reading->time_ns = scan_time_ns(scanner, reading->time_ns);
    reading->has_count = flags & WITH_COUNT;
    reading->has_power = flags & WITH_POWER;
    if (reading->has_count)
        reading->count += (uint64_t)scan_signed(scanner);
    if (reading->has_power)
        reading->power_uw = scan_changed(scanner, reading->power_uw);
    reading->error = 0;
    reading->duration_ns = reading->suspended_ns = reading->missed_ns = 0;
    if (flags > (WITH_COUNT | WITH_POWER))
        read_rare_fields(scanner, flags, reading);
}

void metric_sample_write(struct bytes *bytes, struct metric_reading *last,
                         const struct metric_reading *reading)
{
    bool turns = reading->known && (reading->enabled_ns != last->enabled_ns ||
                                    reading->running_ns != last->running_ns);
    bytes_put_unsigned(bytes, (reading->known ? WITH_VALUE : 0) | (turns ? WITH_TURNS : 0));
    bytes_put_unsigned(bytes, (uint64_t)(reading->time_ns - last->time_ns));
    last->time_ns = reading->time_ns;
    if (!reading->known)
        return;
    bytes_put_signed(bytes, change(last->value, reading->value));
    if (turns) {
        bytes_put_signed(bytes, change(last->enabled_ns, reading->enabled_ns));
        bytes_put_signed(bytes, change(last->enabled_ns - last->running_ns,
                                       reading->enabled_ns - reading->running_ns));
    }
    *last = *reading;
}

void metric_sample_read(struct scanner *scanner, struct metric_reading *reading)
{
    uint64_t flags = scan_unsigned(scanner);
    scanner->failed |= flags > ALL_METRIC_FLAGS;
    reading->time_ns = scan_time_ns(scanner, reading->time_ns);
    reading->known = flags & WITH_VALUE;
    if (reading->known)
        reading->value = scan_changed(scanner, reading->value);
    if (!(flags & WITH_TURNS))
        return;
    int64_t enabled_ns = scan_changed(scanner, reading->enabled_ns);
    int64_t waited_ns = scan_changed(scanner, reading->enabled_ns - reading->running_ns);
    scanner->failed |= enabled_ns < 0 || enabled_ns > TIME_MAX_NS || waited_ns < -TIME_MAX_NS ||
                       waited_ns > TIME_MAX_NS;
    if (!scanner->failed) {
        reading->enabled_ns = enabled_ns;
        reading->running_ns = enabled_ns - waited_ns;
    }
}
