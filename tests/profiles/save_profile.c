/*
 * Saves given figures as a channel's profile, as `joules assess --save` does with measured ones.
 * Usage: save_profile CHANNEL WAY NAME|- real|simulated [KEY VALUE LOW HIGH]...
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sensor/profile_store.h"
#include "sensor/registry.h"

static struct sensor_model model_of(char **words)
{
    struct sensor_model model = model_unknown();
    for (; words[0] && words[1] && words[2] && words[3]; words += 4) {
        struct parameter given = {strtod(words[1], NULL), strtod(words[2], NULL),
                                  strtod(words[3], NULL)};
        for (size_t i = 0; i < PARAMETER_COUNT; i++) {
            if (strcmp(parameter_kinds[i].key, words[0]) == 0)
                model_set(&model, i, given);
        }
    }
    return model;
}

/* One that this machine lacks is a log's, or a simulated device's. */
static struct channel channel_named(const char *name)
{
    struct channel channel = {0};
    if (!channel_parse_name(&channel, name))
        text_set(channel.name, sizeof channel.name, "%s", name);
    struct discovery found = {0};
    registry_discover(getenv("JOULES_SENSORS"), SCOPE_HOST, &found, &(struct error){0});
    for (size_t i = 0; i < found.sensor_count; i++) {
        for (size_t j = 0; j < found.sensors[i].channel_count; j++) {
            if (strcmp(found.sensors[i].channels[j].name, name) == 0)
                channel = found.sensors[i].channels[j];
        }
    }
    discovery_free(&found);
    return channel;
}

int main(int count, char **words)
{
    if (count < 5)
        return 2;
    struct channel channel = channel_named(words[1]);
    struct sensor_model model = model_of(words + 5);
    char path[PATH_MAX];
    struct error error;
    bool saved =
        sensor_profile_save(&channel, words[2], &model, strcmp(words[3], "-") ? words[3] : NULL,
                            strcmp(words[4], "simulated") == 0, path, sizeof path, &error);
    fprintf(saved ? stdout : stderr, "%s\n", saved ? path : error.message);
    return !saved;
}
