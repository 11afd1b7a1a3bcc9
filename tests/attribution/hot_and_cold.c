/*
 * Runs two functions by turns, of about 2 ms and 5 ms, and stands in for a counter that shows them
 * at 300 W and 100 W every 100 ms, 3 ms late. Prints the joules of each.
 *
 * A marked region draws its power from its begin to its end. A function does so only while it runs:
 * where the kernel or a hypervisor takes the CPU away, the power is that of an idle machine.
 * Usage: hot_and_cold COUNTER SECONDS marked|plain
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "joules.h"

#define PERIOD_NS (100 * MILLISECOND_NS)
#define LAG_NS (3 * MILLISECOND_NS)
#define IDLE_WATTS 60
#define STALL_NS (500 * MICROSECOND_NS)
#define TURNS_MAX 200000
#define TURNS_IN_CALL 100

static struct turn {
    int64_t start_ns;
    double watts;
} turns[TURNS_MAX];
static _Atomic size_t turn_count;
static _Atomic int64_t running_ns; /* when the functions' thread was last seen to run */
static int64_t stalled_ns;
static bool marked;
static atomic_bool ended;
static volatile double sink;

static double joules_until(int64_t time_ns)
{
    int64_t seen_ns = running_ns;
    size_t count = turn_count;
    double joules = 0;
    if (!marked && seen_ns < time_ns) {
        joules = IDLE_WATTS * ns_to_seconds(time_ns - seen_ns);
        time_ns = seen_ns;
    }
    for (size_t i = 0; i < count && turns[i].start_ns < time_ns; i++) {
        bool whole = i + 1 < count && turns[i + 1].start_ns < time_ns;
        joules += turns[i].watts *
                  ns_to_seconds((whole ? turns[i + 1].start_ns : time_ns) - turns[i].start_ns);
    }
    return joules;
}

static void *publish(void *path)
{
    int descriptor = open(path, O_WRONLY);
    for (int64_t due_ns = turns->start_ns + PERIOD_NS; !ended; due_ns += PERIOD_NS) {
        struct timespec due = {due_ns / SECOND_NS, due_ns % SECOND_NS};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        char text[32];
        int length =
            snprintf(text, sizeof text, "%020.0f\n", 1e6 * (1 + joules_until(due_ns - LAG_NS)));
        if (pwrite(descriptor, text, (size_t)length, 0) != length)
            abort();
    }
    return NULL;
}

static void add_turn(int64_t start_ns, double watts)
{
    turns[turn_count] = (struct turn){start_ns, watts};
    turn_count++;
}

static inline __attribute__((always_inline)) int64_t look_at_clock(void)
{
    int64_t now_ns = clock_now_ns();
    int64_t last_ns = running_ns;
    if (!marked && turn_count > 0 && now_ns - last_ns > STALL_NS) {
        double watts = turns[turn_count - 1].watts;
        add_turn(last_ns, IDLE_WATTS);
        add_turn(now_ns, watts);
        stalled_ns += now_ns - last_ns;
    }
    running_ns = now_ns;
    return now_ns;
}

static int64_t draw(double watts)
{
    int64_t now_ns = look_at_clock();
    add_turn(now_ns, watts);
    return now_ns;
}

/* With a standard deviation of 20%. */
static int64_t about(int64_t mean_ns)
{
    static unsigned short state[3] = {1, 2, 3};
    return (int64_t)((double)mean_ns * (1 + 0.49 * (erand48(state) - erand48(state))));
}

static __attribute__((noinline)) void hot(int64_t end_ns)
{
    while (look_at_clock() < end_ns) {
        for (int i = 0; i < 3000; i++)
            sink = sink * 0.5 + 1;
    }
}

static __attribute__((noinline)) void cold(int64_t end_ns)
{
    while (look_at_clock() < end_ns) {
        for (int i = 0; i < 3000; i++)
            sink = sink * 0.25 + 2;
    }
}

static double call(const char *name, void (*function)(int64_t), int64_t length_ns, double watts)
{
    if (name)
        joules_begin(name);
    int64_t start_ns = draw(watts);
    stalled_ns = 0;
    function(start_ns + about(length_ns));
    int64_t end_ns = draw(IDLE_WATTS);
    double joules = watts * ns_to_seconds(end_ns - start_ns - stalled_ns);
    if (name)
        joules_end(name);
    return joules;
}

int main(int count, char **arguments)
{
    pthread_t sensor;
    marked = count == 4 && strcmp(arguments[3], "marked") == 0;
    int64_t start_ns = draw(IDLE_WATTS);
    if (count != 4 || pthread_create(&sensor, NULL, publish, arguments[1]) != 0)
        return EXIT_FAILURE;
    int64_t end_ns = start_ns + strtol(arguments[2], NULL, 10) * SECOND_NS;
    double hot_joules = 0;
    double cold_joules = 0;
    while (clock_now_ns() < end_ns && turn_count + 2 * TURNS_IN_CALL <= TURNS_MAX) {
        hot_joules += call(marked ? "hot" : NULL, hot, 2 * MILLISECOND_NS, 300);
        cold_joules += call(marked ? "cold" : NULL, cold, 5 * MILLISECOND_NS, 100);
    }
    ended = true;
    pthread_join(sensor, NULL);
    printf("%f %f\n", hot_joules, cold_joules);
    return EXIT_SUCCESS;
}
