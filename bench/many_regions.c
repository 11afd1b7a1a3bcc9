/*
 * Writes a simulated recording of 10 million calls of 200 regions, in random order and each of a
 * power of its own, under counters that lag. Prints each region's true joules.
 * Usage: many_regions FILE CHANNELS PERIOD_MS POLL_MS
 */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "recording/writer.h"

#define CALLS 10000000
#define REGIONS 200
#define CHANNELS_MAX 8
#define START_NS (86400 * SECOND_NS)
#define MEAN_CALL_NS 360000
#define LAG_NS 3000000
#define FLUSH_NS (700 * MILLISECOND_NS)

/* A sensor that is taken through time ahead of its own, by its lag. */
struct sensor {
    struct writer *writer;
    size_t channels;
    int64_t period_ns;
    int64_t poll_ns;
    int64_t next_update_ns;
    int64_t next_poll_ns;
    double used_joules;
    double noise_joules[CHANNELS_MAX];
    double shown_joules[CHANNELS_MAX];
};

static double uniform(void)
{
    static unsigned short state[3] = {1, 2, 3};
    return erand48(state);
}

static void poll_until(struct sensor *sensor, int64_t time_ns)
{
    for (; sensor->next_poll_ns < time_ns; sensor->next_poll_ns += sensor->poll_ns) {
        for (size_t i = 0; i < sensor->channels; i++)
            writer_add_sample(
                sensor->writer, i,
                &(struct reading){true, .count = (uint64_t)(1e6 * sensor->shown_joules[i]),
                                  .time_ns = sensor->next_poll_ns, .interval_ns = sensor->poll_ns});
    }
}

/* Each channel has an equal part of the power, and noise of up to 1 W. */
static void draw(struct sensor *sensor, int64_t start_ns, int64_t end_ns, double watts)
{
    for (; sensor->next_update_ns - LAG_NS < end_ns; sensor->next_update_ns += sensor->period_ns) {
        poll_until(sensor, sensor->next_update_ns);
        double joules =
            sensor->used_joules + watts * ns_to_seconds(sensor->next_update_ns - LAG_NS - start_ns);
        for (size_t i = 0; i < sensor->channels; i++) {
            sensor->noise_joules[i] += (2 * uniform() - 1) * ns_to_seconds(sensor->period_ns);
            sensor->shown_joules[i] =
                10 + joules / (double)sensor->channels + sensor->noise_joules[i];
        }
    }
    sensor->used_joules += watts * ns_to_seconds(end_ns - start_ns);
}

static int64_t run(struct sensor *sensor, double *joules)
{
    int64_t time_ns = START_NS;
    for (int call = 0; call < CALLS; call++) {
        int region = (int)(uniform() * REGIONS);
        int64_t end_ns = time_ns + (int64_t)(MEAN_CALL_NS * (0.5 + uniform()));
        double watts = (100 + region) * (double)sensor->channels;
        char name[16];
        text_set(name, sizeof name, "%d", region);
        writer_add_event(sensor->writer, &(struct event){EVENT_BEGIN, time_ns, 1, 1, .text = name});
        writer_add_event(sensor->writer, &(struct event){EVENT_END, end_ns, 1, 1, .text = name});
        draw(sensor, time_ns, end_ns, watts);
        joules[region] += watts * ns_to_seconds(end_ns - time_ns);
        if (end_ns / FLUSH_NS != time_ns / FLUSH_NS)
            writer_flush(sensor->writer, &(struct clock_record){time_ns});
        time_ns = end_ns;
    }
    return time_ns;
}

int main(int count, char **arguments)
{
    struct writer writer;
    if (count != 5)
        return EXIT_FAILURE;
    struct sensor sensor = {&writer,
                            strtoul(arguments[2], NULL, 10),
                            (int64_t)(strtod(arguments[3], NULL) * 1e6),
                            (int64_t)(strtod(arguments[4], NULL) * 1e6),
                            START_NS + LAG_NS + 1,
                            START_NS};
    static struct channel channels[CHANNELS_MAX];
    for (size_t i = 0; i < CHANNELS_MAX; i++) {
        channels[i] = (struct channel){.sensor = "simulated",
                                       .count_joules = 1e-6,
                                       .max_watts = 900,
                                       .period_ns = sensor.period_ns};
        channel_set_name(&channels[i], COMPONENT_GPU, (int)i, NULL);
        text_set(channels[i].id, sizeof channels[i].id, "%s", channels[i].name);
        sensor.shown_joules[i] = 10;
    }
    struct header header = {"simulated", "1", -1, .tariff = {NAN, NAN, NAN}, .work = NAN};
    if (sensor.channels > CHANNELS_MAX ||
        !writer_open(&writer, open(arguments[1], O_WRONLY | O_CREAT | O_TRUNC, 0666), &header,
                     (char *[]){"simulation", NULL},
                     &(struct inventory){channels, sensor.channels}))
        return EXIT_FAILURE;
    static double joules[REGIONS];
    int64_t end_ns = run(&sensor, joules);
    writer_add_span(&writer, &(struct span){1, START_NS, end_ns});
    writer_flush(&writer, &(struct clock_record){end_ns, .last = true});
    writer_close(&writer);
    for (int region = 0; region < REGIONS; region++)
        printf("%f\n", joules[region]);
    return writer.failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
