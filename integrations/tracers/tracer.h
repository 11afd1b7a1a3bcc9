/*
 * What the plug-ins for Score-P and VampirTrace share: one measurement for the process, kept in a
 * temporary recording until the tool asks for it. The tools call from one thread at a time, and
 * pass on no messages, so failures are said on standard error.
 */
#pragma once

#include "curve.h"

void tracer_set_clock(tool_clock clock);

/* In the child of a fork, this begins afresh. Without it, the child measures nothing. */
void tracer_initialize(void);
void tracer_finalize(void);

/* Opens the sensors, in the process that measures for its host. */
void tracer_open(void);

/*
 * The metrics that the pattern adds to the earlier ones, valid until the next call. If the sensors
 * are not open, they are left alone where the pattern allows it, and otherwise only looked at.
 */
const struct offer *tracer_select(const char *pattern, size_t *count);

/* The number of a selected metric, or -1 if this host lacks it. */
int32_t tracer_add(const char *name);

/* Only the first call of each has an effect. */
void tracer_start(void);
void tracer_stop(void);

/* Stops the measurement. The caller frees the points. */
struct curve tracer_curve(int32_t number);

void tracer_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
