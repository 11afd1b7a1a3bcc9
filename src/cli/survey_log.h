/* Fills a survey from a log or a recording, in place of a live device. */
#pragma once

#include "assess/survey.h"
#include "cli/settings.h"
#include "formats/import/phases.h"

/* Takes every channel of --from, and its phases as the load. */
bool survey_read_log(struct survey *survey, const struct settings *settings, struct error *error);

/* Adds the channel of LOG or LOG:CHANNEL as the reference, on the survey's clock. */
bool survey_read_reference(struct survey *survey, const struct settings *settings,
                           struct error *error);

/* The log that LOG or LOG:CHANNEL names. Returns the channel, or NULL. */
const char *reference_path(const char *reference, char *path, size_t size);

/* Takes one or more phases as the load. Those with names such as low or idle are its rests. */
bool survey_take_phases(struct survey *survey, const struct phases *phases, struct error *error);
