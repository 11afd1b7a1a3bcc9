/* What the writer packs into few bytes must come back as it was. */
#include "check.h"

#include <stdlib.h>

#include "recording/events.h"
#include "recording/samples.h"

static struct scanner scanner_of(const struct bytes *bytes)
{
    return (struct scanner){bytes->data, bytes->data + bytes->size};
}

static void the_checksum_is_crc_32(void **state)
{
    (void)state;
    /* The check value of CRC-32/ISO-HDLC. */
    assert_int_equal(checksum_of((const uint8_t *)"123456789", 9), 0xcbf43926);
}

static void events_keep_their_threads_past_the_slots(void **state)
{
    (void)state;
    struct event_codec writing = {0};
    struct event_codec reading = {0};
    struct bytes bytes = {0};
    uint64_t seed = 1;
    uint32_t threads[5000];
    for (size_t i = 0; i < 5000; i++) {
        threads[i] = (uint32_t)(next_random(&seed) * (i < 1000 ? 4 : 150));
        event_write(&bytes, &writing,
                    &(struct event){EVENT_BEGIN, (int64_t)i, threads[i] % 3, 4000000 + threads[i],
                                    .text = "a"});
        if (i == 999)
            assert_in_range(bytes.size, 3000, 4030);
    }
    struct scanner scanner = scanner_of(&bytes);
    for (size_t i = 0; i < 5000; i++) {
        struct event event;
        assert_true(event_read(&scanner, &reading, &event));
        assert_int_equal(event.process, threads[i] % 3);
        assert_int_equal(event.thread, 4000000 + threads[i]);
    }
    free(bytes.data);
    names_free(&writing.names);
    names_free(&reading.names);
}

static void a_power_follows_on_from_the_last_across_a_failed_read(void **state)
{
    (void)state;
    /* From docs/recording-format.md: flags, time, and the change or the errno value. */
    static const uint8_t expected[] = {2, 1, 100, 4, 1, 5, 2, 1, 19};
    const struct reading readings[] = {{.time_ns = 1, .has_power = true, .power_uw = 50},
                                       {.time_ns = 2, .error = 5},
                                       {.time_ns = 3, .has_power = true, .power_uw = 40}};
    struct bytes bytes = {0};
    struct reading last = {0};
    for (size_t i = 0; i < 3; i++)
        sample_write(&bytes, &last, &readings[i]);
    assert_int_equal(bytes.size, sizeof expected);
    assert_memory_equal(bytes.data, expected, sizeof expected);
    struct scanner scanner = scanner_of(&bytes);
    struct reading reading = {0};
    for (size_t i = 0; i < 3; i++)
        sample_read(&scanner, &reading);
    assert_true(reading.has_power && !reading.error && !scanner.failed);
    assert_int_equal(reading.power_uw, 40);
    free(bytes.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_crc_32),
        cmocka_unit_test(events_keep_their_threads_past_the_slots),
        cmocka_unit_test(a_power_follows_on_from_the_last_across_a_failed_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
