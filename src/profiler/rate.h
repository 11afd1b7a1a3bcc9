/* The rate of sampling for a user who names none. */
#pragma once

#include <stdint.h>

/* It spins for a few milliseconds, to see what a sample costs on this machine. */
int64_t rate_choose_period_ns(int cpu_count);
