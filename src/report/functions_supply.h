/* Samples as flat regions, each named by the `region` of the function that was running. */
#pragma once

#include "recording/supply.h"
#include "report/functions.h"

struct supply functions_supply(struct functions *functions);
