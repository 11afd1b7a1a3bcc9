/* Which channel gets which sensor profile. */
#pragma once

#include "sensor/channel.h"

/* The channels that one writer reads. */
struct roster {
    struct channel *channels;
    size_t count;
    const char *host; /* NULL for this one */
};

/* Identifies this host's channels, and gives each its own saved profile, or else a shipped one. */
void sensor_profiles_attach(struct channel *channels, size_t count);

/* Applies one [CHANNEL=]NAME[:WAY] of --sensor-profile. Fails if it is for no channel. */
bool sensor_profiles_choose(const char *text, const struct roster *rosters, size_t count,
                            struct error *error);
