/* What a channel's profile says of when the energy that it shows was used. */
#pragma once

#include "sensor/channel.h"

struct delay {
    bool shifts; /* the best guess differs from the time that the readings have */
    bool widens; /* the bounds do */

    int64_t shift_ns;    /* the best guess */
    double undo_seconds; /* the time constant of a filter that the best guess takes out */
    int64_t carry_ns;    /* for how long a power may stand in for what was not shown */

    /* The energy shown up to a time is what was used up to a moment this much earlier. */
    int64_t least_ns;
    int64_t most_ns;
    double held_joules; /* apart from that, the most that a filter can be holding back */

    int64_t smear_ns; /* over which one moment is spread, if that is more than a period; or 0 */

    /* What was used lies between these multiples of what is shown, and what went unobserved. */
    double low_factor;
    double high_factor;
    double unobserved_share;        /* at most */
    double likely_unobserved_share; /* NAN unless the profile says clearly whether there is any */
};

struct delay delay_of(const struct channel *channel);

/* How long to go on reading after a time, for the channel to show all up to it. */
int64_t delay_wait_ns(const struct channel *channel);

/* Lets the profile's period and window replace those that the back end declared. */
void channel_adopt_profile(struct channel *channel);
