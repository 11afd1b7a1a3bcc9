/* A thread that reads one sensor as often as it is told, and times each read. */
#pragma once

#include "sensor/sensor.h"

struct poller;

/* The readings of whole polls, one after the other. */
struct haul {
    struct reading *readings;
    size_t count;
    bool out_of_memory;
};

/* The shortest time between polls that a sensor is given. */
int64_t poller_fastest_ns(const struct sensor *sensor);

/* Takes over the sensor, also on failure, and starts at its fastest. */
struct poller *poller_start(const struct sensor *sensor, struct error *error);

/* It lasts as long as the poller. */
const struct sensor *poller_sensor(const struct poller *poller);

/* Sets the mean time between polls. Each is drawn anew, so that none locks to a sensor's grid. */
void poller_pace(struct poller *poller, int64_t interval_ns);

/* Waits until a poll has read every channel, or a few have failed, or the time has come. */
void poller_await_answer(struct poller *poller, int64_t deadline_ns);

/* What was read since the last call. The caller frees the readings. */
struct haul poller_take(struct poller *poller);

/* Why the latest read that failed did so, if the sensor says. */
struct trouble poller_trouble(struct poller *poller);

/* Does not wait for a read that hangs. */
void poller_destroy(struct poller *poller);
