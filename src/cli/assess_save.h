/* assess --save */
#pragma once

#include "assess/assessment.h"

/* Saves a profile of each rated mechanism, under the name or, for NULL, as its device's own. */
bool assessment_save(const struct assessment *assessment, const char *name, struct error *error);
