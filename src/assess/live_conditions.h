/* The clocks, temperatures and throttle reasons of the devices that a survey reads. */
#pragma once

#include "assess/survey.h"

struct live_conditions;

/* Starts watching the devices of the survey's mechanisms. */
struct live_conditions *live_conditions_open(struct survey *survey, struct error *error);

/* Sets the survey's conditions to those that have had a value. */
bool live_conditions_collect(struct live_conditions *conditions, struct survey *survey,
                             struct error *error);

void live_conditions_close(struct live_conditions *conditions);
