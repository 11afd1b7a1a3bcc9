/*
 * Writes a simulated recording with joules' own writer: 8 channels at 1 ms, and nested regions on
 * 4 threads at 10 million an hour. Usage: long_recording FILE SECONDS counter|power
 */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "recording/writer.h"

#define CHANNELS 8
#define THREADS 4
#define START_NS (86400 * SECOND_NS)
#define EVENT_GAP_NS 180000
#define FLUSH_STEPS 700

static int64_t random_below(int64_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 33) % limit;
}

static void describe(struct channel *channel, int number, bool counters)
{
    channel_set_name(channel, number % 2 ? COMPONENT_DRAM : COMPONENT_CPU, number / 2, NULL);
    text_set(channel->id, sizeof channel->id, "%s", channel->name);
    text_set(channel->sensor, sizeof channel->sensor, "simulated");
    channel->count_joules = counters ? 1e-6 : 0;
    channel->max_watts = 2000;
    channel->period_ns = 976563;
}

/* Each thread in turn goes on with a time step, which holds three kernels. */
static void add_event(struct writer *writer, int64_t number, int64_t time_ns)
{
    static const char *const names[] = {"step",    "halo",   "halo",   "stencil",
                                        "stencil", "reduce", "reduce", "step"};
    int64_t place = number / THREADS % 8;
    bool begins = place == 0 || (place % 2 && place != 7);
    struct event event = {begins ? EVENT_BEGIN : EVENT_END, time_ns, 1234567,
                          (uint32_t)(1234567 + number % THREADS), .text = names[place]};
    writer_add_event(writer, &event);
}

static void add_samples(struct writer *writer, struct reading *readings, int64_t step,
                        bool counters)
{
    int64_t time_ns = START_NS + step * MILLISECOND_NS + (step ? random_below(60000) : 0);
    int64_t load_uw = step / 5000 % 2 ? 250000000 : 120000000;
    for (size_t i = 0; i < CHANNELS; i++) {
        struct reading *reading = &readings[i];
        reading->power_uw = (load_uw + random_below(20000000)) / (i % 2 ? 8 : 1);
        reading->count += (uint64_t)reading->power_uw / 1000;
        reading->has_count = counters;
        reading->has_power = !counters;
        reading->time_ns = time_ns;
        reading->interval_ns = MILLISECOND_NS;
        writer_add_sample(writer, i, reading);
    }
}

int main(int count, char **arguments)
{
    if (count != 4)
        return EXIT_FAILURE;
    int64_t steps = 1000 * strtol(arguments[2], NULL, 10);
    bool counters = strcmp(arguments[3], "counter") == 0;
    static struct channel channels[CHANNELS];
    for (int i = 0; i < CHANNELS; i++)
        describe(&channels[i], i, counters);
    struct header header = {"simulated", "1", -1, .tariff = {NAN, NAN, NAN}, .work = NAN};
    struct writer writer;
    if (!writer_open(&writer, open(arguments[1], O_WRONLY | O_CREAT | O_TRUNC, 0666), &header,
                     (char *[]){"simulation", NULL}, &(struct inventory){channels, CHANNELS}))
        return EXIT_FAILURE;
    struct reading readings[CHANNELS] = {0};
    int64_t events = 0;
    for (int64_t step = 0; step <= steps; step++) {
        add_samples(&writer, readings, step, counters);
        for (; events * EVENT_GAP_NS < step * MILLISECOND_NS; events++)
            add_event(&writer, events, START_NS + events * EVENT_GAP_NS + random_below(100000));
        if (step == steps)
            writer_add_span(&writer, &(struct span){1, START_NS, readings->time_ns});
        if (step % FLUSH_STEPS == 0 || step == steps)
            writer_flush(&writer, &(struct clock_record){readings->time_ns, .last = step == steps});
    }
    writer_close(&writer);
    printf("%" PRId64 " %" PRId64 "\n", CHANNELS * (steps + 1), events);
    return writer.failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
