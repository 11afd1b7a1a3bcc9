#include "sensor/profile_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

#define FIRST_WORD "joules-profile "
#define VERSION 1
#define FILE_SIZE_MAX 8192

#define AT(member) offsetof(struct profile_entry, member), sizeof((struct profile_entry *)0)->member

static const struct {
    const char *key;
    size_t offset;
    size_t size;
} texts[] = {
    {"channel", AT(channel)}, {"component", AT(component)}, {"way", AT(profile.way)},
    {"sensor", AT(sensor)},   {"driver", AT(driver)},       {"host", AT(host)},
    {"id", AT(id)},           {"model", AT(model)},         {"date", AT(date)},
};

bool way_is_known(const char *way)
{
    static const char *const ways[] = {"counter", "power", "instant", "average", "usage"};
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        if (strcmp(ways[i], way) == 0)
            return true;
    }
    return false;
}

void profile_file_write(FILE *stream, const struct profile_entry *entry)
{
    fprintf(stream, FIRST_WORD "%d\n", VERSION);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        const char *text = (const char *)entry + texts[i].offset;
        if (*text)
            fprintf(stream, "%s %s\n", texts[i].key, text);
    }
    fprintf(stream, "simulated %s\n", entry->profile.simulated ? "yes" : "no");
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        struct parameter parameter = model_get(&entry->profile.model, i);
        if (isnan(parameter.value))
            fprintf(stream, "%s unknown\n", parameter_kinds[i].key);
        else
            fprintf(stream, "%s %.9g %.9g %.9g\n", parameter_kinds[i].key, parameter.value,
                    parameter.low, parameter.high);
    }
    fputs("end\n", stream);
}

static bool parse_parameter(const char *text, struct parameter *parameter)
{
    *parameter = PARAMETER_UNKNOWN;
    if (strcasecmp(text, "unknown") == 0)
        return true;
    text = number_scan(text, &parameter->value);
    parameter->low = parameter->high = parameter->value;
    if (text && *text == ' ') {
        text = number_scan(text, &parameter->low);
        text = text && *text == ' ' ? number_scan(text, &parameter->high) : NULL;
    }
    return text && !*text;
}

/* A mistyped key would silently leave a figure unknown, so none is skipped. */
static bool parse_line(const char *key, const char *value, struct profile_entry *entry,
                       struct error *error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        if (strcasecmp(texts[i].key, key) == 0)
            return text_set((char *)entry + texts[i].offset, texts[i].size, "%s", value) ||
                   fail(error, "%s is too long", key);
    }
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        if (strcasecmp(parameter_kinds[i].key, key) != 0)
            continue;
        struct parameter parameter;
        if (!isnan(model_get(&entry->profile.model, i).value))
            return fail(error, "%s is given twice", key);
        if (!parse_parameter(value, &parameter))
            return fail(error, "%s is neither one number, nor three, nor unknown", key);
        model_set(&entry->profile.model, i, parameter);
        return true;
    }
    if (strcasecmp(key, "simulated") != 0)
        return fail(error, "it has the unknown key '%s'", key);
    entry->profile.simulated = strcasecmp(value, "no") != 0;
    return !entry->profile.simulated || strcasecmp(value, "yes") == 0 ||
           fail(error, "simulated is neither yes nor no");
}

static bool parse_lines(char *text, struct profile_entry *entry, struct error *error)
{
    for (char *blank = text; (blank = strpbrk(blank, "\t\r"));)
        *blank = ' ';
    strsep(&text, "\n");
    bool ended = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " ");
        for (size_t length = strlen(line); length > 0 && line[length - 1] == ' ';)
            line[--length] = '\0';
        const char *key = strsep(&line, " =");
        if (!*key || *key == '#')
            continue;
        if (ended)
            return fail(error, "%s stands after the line 'end'", key);
        ended = strcasecmp(key, "end") == 0;
        if (!ended && !parse_line(key, line ? line + strspn(line, " =") : "", entry, error))
            return false;
    }
    if (!ended)
        return fail(error, "it is cut short: the line 'end' is missing");
    return (way_is_known(entry->profile.way) ||
            fail(error, "way is not counter, power, instant, average or usage")) &&
           model_check(&entry->profile.model, error);
}

bool profile_file_read(const char *path, struct profile_entry *entry, struct error *error)
{
    char text[FILE_SIZE_MAX];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, text, sizeof text - 1);
    int code = errno == ENOTDIR ? ENOENT : errno;
    if (descriptor >= 0)
        close(descriptor);
    if (length < 0)
        return fail_system(error, code, "cannot read the profile %s", path);
    text[length] = '\0';

    *entry = (struct profile_entry){.profile.model = model_unknown()};
    text_set(entry->profile.source, sizeof entry->profile.source, "%s", path);
    int version;
    if (!text_numbered(text, FIRST_WORD, &version))
        return fail(error, "the profile %s is damaged: it does not start with '" FIRST_WORD "%d'",
                    path, VERSION);
    if (version != VERSION)
        return fail(error, "the profile %s has version %d, and this joules reads version %d", path,
                    version, VERSION);
    struct error cause;
    return parse_lines(text, entry, &cause) ||
           fail(error, "the profile %s is damaged: %s", path, cause.message);
}
