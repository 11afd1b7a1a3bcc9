/* What one NVIDIA card can report, and reading it. */
#pragma once

#include "sensor/nvml_card.h"
#include "sensor/sensor.h"

/* Adds the card as a sensor, and sets `plain`. `doubt` is a note for its channel, or NULL. */
void nvml_add_card(const struct nvml *nvml, struct nvml_card *card, const char *doubt,
                   struct scrutiny scrutiny, struct discovery *found);
