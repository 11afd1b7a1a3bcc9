#include "assess/assessor.h"

const struct assessor joules_module = {conduct, judge};
