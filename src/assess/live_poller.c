#include "assess/live_poller.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/thread.h"

#define FASTEST_NS (200 * MICROSECOND_NS)
#define FASTEST_IF_SLOW_NS MILLISECOND_NS
#define FIRST_ATTEMPTS 5
#define LEAST_SUSPEND_NS (100 * MILLISECOND_NS)
#define STOP_PATIENCE_NS (100 * MILLISECOND_NS)

struct poller {
    /* Only the thread changes these. */
    struct sensor sensor;
    struct reading *readings;
    int64_t safe_ns;      /* no two polls are closer */
    int64_t suspended_ns; /* the machine's, so far */
    int64_t asked_ns;     /* of the latest poll */
    int64_t answered_ns;
    unsigned seed;

    struct monitor monitor; /* guards all below */
    int64_t interval_ns;
    struct haul haul;
    struct trouble trouble;
    size_t attempts;
    bool answered;
    bool reading;
    bool stopping;
    bool abandoned; /* then the thread frees the poller */
    pthread_t thread;
};

static int64_t safe_interval_ns(const struct sensor *sensor)
{
    int64_t safe_ns = 0;
    for (size_t i = 0; i < sensor->channel_count; i++)
        safe_ns = greater_ns(safe_ns, sensor->channels[i].min_interval_ns);
    return safe_ns;
}

int64_t poller_fastest_ns(const struct sensor *sensor)
{
    return greater_ns(safe_interval_ns(sensor), sensor->slow ? FASTEST_IF_SLOW_NS : FASTEST_NS);
}

static void poller_free(struct poller *poller)
{
    sensor_close(&poller->sensor);
    monitor_destroy(&poller->monitor);
    free(poller->readings);
    free(poller->haul.readings);
    free(poller);
}

static void read_sensor(struct poller *poller)
{
    size_t count = poller->sensor.channel_count;
    memset(poller->readings, 0, count * sizeof *poller->readings);
    poller->asked_ns = clock_now_ns();
    poller->sensor.read(poller->sensor.state, poller->readings);
    poller->answered_ns = clock_now_ns();
    int64_t slept_ns = clock_suspended_ns() - poller->suspended_ns;
    slept_ns = slept_ns < LEAST_SUSPEND_NS ? 0 : slept_ns;
    poller->suspended_ns += slept_ns;
    for (size_t i = 0; i < count; i++) {
        poller->readings[i].time_ns = poller->answered_ns;
        poller->readings[i].duration_ns = greater_ns(poller->answered_ns - poller->asked_ns, 1);
        poller->readings[i].suspended_ns = slept_ns;
    }
}

static void keep_readings(struct poller *poller)
{
    struct haul *haul = &poller->haul;
    bool failed = false;
    for (size_t i = 0; i < poller->sensor.channel_count && !haul->out_of_memory; i++) {
        poller->readings[i].interval_ns = poller->interval_ns;
        failed |= poller->readings[i].error != 0;
        struct reading *slot = ARRAY_ADD(haul->readings, haul->count);
        if (slot)
            *slot = poller->readings[i];
        haul->out_of_memory = !slot;
    }
    if (failed && poller->sensor.trouble)
        poller->trouble = *poller->sensor.trouble;
    poller->attempts++;
    poller->answered |= !failed;
}

/* From 3/4 to 5/4 of the interval after the last poll began, or later if that is too soon. */
static int64_t due_ns(const struct poller *poller, double chance)
{
    int64_t least_ns = greater_ns(poller->interval_ns / 4 * 3, poller->safe_ns);
    return greater_ns(poller->asked_ns + least_ns, poller->answered_ns) +
           nearest(chance * (double)poller->interval_ns / 2);
}

static void *run(void *argument)
{
    struct poller *poller = argument;
    prctl(PR_SET_NAME, "joules-poll");
    prctl(PR_SET_TIMERSLACK, 1UL);
    monitor_enter(&poller->monitor);
    while (!poller->stopping) {
        poller->reading = true;
        monitor_leave(&poller->monitor);
        read_sensor(poller);
        monitor_enter(&poller->monitor);
        poller->reading = false;
        keep_readings(poller);
        monitor_notify(&poller->monitor);
        double chance = rand_r(&poller->seed) / (double)RAND_MAX;
        while (!poller->stopping && monitor_wait(&poller->monitor, due_ns(poller, chance)))
            continue;
    }
    bool abandoned = poller->abandoned;
    monitor_leave(&poller->monitor);
    if (abandoned)
        poller_free(poller);
    return NULL;
}

struct poller *poller_start(const struct sensor *sensor, struct error *error)
{
    struct poller *poller = calloc(1, sizeof *poller);
    if (!poller) {
        sensor_close(sensor);
        fail_memory(error);
        return NULL;
    }
    monitor_init(&poller->monitor);
    poller->sensor = *sensor;
    poller->readings = calloc(sensor->channel_count, sizeof *poller->readings);
    poller->safe_ns = safe_interval_ns(sensor);
    poller->interval_ns = poller_fastest_ns(sensor);
    poller->suspended_ns = clock_suspended_ns();
    poller->seed = (unsigned)clock_now_ns();
    if ((poller->readings || fail_memory(error)) &&
        thread_start(&poller->thread, run, poller, error))
        return poller;
    poller_free(poller);
    return NULL;
}

const struct sensor *poller_sensor(const struct poller *poller)
{
    return &poller->sensor;
}

void poller_pace(struct poller *poller, int64_t interval_ns)
{
    monitor_enter(&poller->monitor);
    poller->interval_ns = greater_ns(interval_ns, poller_fastest_ns(&poller->sensor));
    monitor_notify(&poller->monitor);
    monitor_leave(&poller->monitor);
}

void poller_await_answer(struct poller *poller, int64_t deadline_ns)
{
    monitor_enter(&poller->monitor);
    while (!poller->answered && poller->attempts < FIRST_ATTEMPTS &&
           monitor_wait(&poller->monitor, deadline_ns))
        continue;
    monitor_leave(&poller->monitor);
}

struct haul poller_take(struct poller *poller)
{
    monitor_enter(&poller->monitor);
    struct haul haul = poller->haul;
    poller->haul = (struct haul){0};
    monitor_leave(&poller->monitor);
    return haul;
}

struct trouble poller_trouble(struct poller *poller)
{
    monitor_enter(&poller->monitor);
    struct trouble trouble = poller->trouble;
    monitor_leave(&poller->monitor);
    return trouble;
}

void poller_destroy(struct poller *poller)
{
    int64_t deadline_ns = clock_now_ns() + STOP_PATIENCE_NS;
    monitor_enter(&poller->monitor);
    poller->stopping = true;
    monitor_notify(&poller->monitor);
    while (poller->reading && monitor_wait(&poller->monitor, deadline_ns))
        continue;
    bool abandoned = poller->reading;
    poller->abandoned = abandoned;
    pthread_t thread = poller->thread;
    monitor_leave(&poller->monitor);
    if (abandoned) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    poller_free(poller);
}
