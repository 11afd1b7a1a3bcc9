/* One sensor profile as text. docs/profiles.md is the specification. */
#pragma once

#include <stdio.h>

#include "sensor/channel.h"

/* A profile, and what it was measured on. */
struct profile_entry {
    struct sensor_profile profile;
    char channel[CHANNEL_NAME_MAX];
    char component[16];
    char sensor[sizeof((struct channel *)0)->sensor];
    char host[72]; /* empty if the id is unique among all hosts */
    char id[sizeof((struct channel *)0)->id];
    char model[sizeof((struct channel *)0)->model];
    char driver[sizeof((struct channel *)0)->driver];
    char date[24];
};

void profile_file_write(FILE *stream, const struct profile_entry *entry);

/* Fills all but the profile's origin and name. The error's code is ENOENT if there is no file. */
bool profile_file_read(const char *path, struct profile_entry *entry, struct error *error);

/* Whether it is counter, power, instant, average or usage. */
bool way_is_known(const char *way);
