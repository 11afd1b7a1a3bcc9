/* Sensor profiles in the user's state directory. */
#pragma once

#include "sensor/profile_file.h"

/* Added to a profile's path, it names the one that it replaced. */
#define PROFILE_EARLIER ".old"

/* Whether a profile may be saved under this name. */
bool sensor_profile_check_name(const char *name, struct error *error);

/*
 * Keeps the model of one way to read a channel, in place of any earlier one, and gives the file's
 * path. Without a name it is that device's own, so the channel must be a live one of this host.
 * A name can hold several channels and ways. Intervals are cut to what is possible.
 */
bool sensor_profile_save(const struct channel *channel, const char *way,
                         const struct sensor_model *model, const char *name, bool simulated,
                         char *path, size_t size, struct error *error);

/* False if no device has a profile, which spares most users a search for each channel. */
bool sensor_profiles_may_exist(void);

/*
 * The own profile of an identified channel, on a host or, for NULL, on this one. The error's code
 * is ENOENT if it has none. Any other error is one to tell the user.
 */
bool sensor_profile_find(const struct channel *channel, const char *host,
                         struct sensor_profile *profile, struct error *error);

/* A zeroed struct is empty. The owner frees `items`. */
struct profile_entries {
    struct profile_entry *items;
    size_t count;
};

/* Adds all that a name holds, saved or shipped. Fails if that is nothing. */
bool sensor_profile_load(const char *name, struct profile_entries *entries, struct error *error);
