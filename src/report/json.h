/* Makes documents of Jansson's values. */
#pragma once

#include "report/document.h"

extern const struct maker json_maker;
