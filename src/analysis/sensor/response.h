/* How a sensor redraws a square wave of one period. */
#pragma once

#include "analysis/sensor/fit.h"

struct response {
    double period;
    struct estimate amplitude; /* at the wave's own frequency, as a share of a slow wave's */
    struct estimate phase;     /* in degrees; late is negative */
    double predicted;          /* the amplitude that the fitted shape has */
    double correlation;        /* of the readings with the wave at their times; may be NAN */
    double mean_error;         /* of the mean power, as a share, with gain and offset taken out */
    double alias_period;       /* that the readings show instead; NAN if it is not aliased */
};

/* The wave is square from `from` to `to`. Returns false if too few updates lie there. */
bool response_measure(struct response *response, const struct updates *updates,
                      const struct wave *wave, const struct fit *fit, double from, double to,
                      double period);

/* The share of a sine wave's amplitude that the shape keeps. It is negative where it inverts. */
double response_of_shape(const struct shape *shape, double period);

/* The share of short pulses, about one for each update, that left no trace in the readings. */
struct estimate response_missed_pulses(const struct updates *updates, const struct wave *edges,
                                       const struct fit *fit, double low_watts, double high_watts,
                                       double from, double to);
