/* Makes channels of a log's series, and chooses those that add up without counting twice. */
#pragma once

#include "formats/import/rows.h"

/* Adds them to the rows' inventory. */
bool channels_choose(struct rows *rows, const struct import_options *options);
