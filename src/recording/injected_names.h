/* The names of injected regions, as the whole of a recording decides them. */
#pragma once

#include "recording/reader.h"

/*
 * Names each GPU as its channel is named, and sets apart the names that a program's own regions
 * have too, whose calls would otherwise be added up. Fails if memory runs out.
 */
bool injected_names_settle(struct recording *recording);
