#include "script.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

static FILE *open_script(const char *suffix, const char *mode)
{
    const char *script = getenv("NVML_STANDIN");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", script ? script : "", suffix);
    FILE *file = fopen(path, mode);
    if (!file) {
        perror("NVML_STANDIN");
        abort();
    }
    return file;
}

static bool next_value(FILE *file, int owner, const char *key, char value[VALUE_SIZE])
{
    char prefix[64];
    char line[sizeof prefix + VALUE_SIZE];
    int length = snprintf(prefix, sizeof prefix, "%d %s ", owner, key);
    while (fgets(line, sizeof line, file)) {
        const char *end = strchr(line, '\n');
        if (end && strncmp(line, prefix, length) == 0) {
            snprintf(value, VALUE_SIZE, "%.*s", (int)(end - line) - length, line + length);
            return true;
        }
    }
    return false;
}

double script_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool script_text(int owner, const char *key, char value[VALUE_SIZE])
{
    FILE *file = open_script("", "re");
    bool found = false;
    while (next_value(file, owner, key, value))
        found = true;
    fclose(file);
    return found;
}

double script_number(int owner, const char *key, double fallback)
{
    char value[VALUE_SIZE];
    return script_text(owner, key, value) ? strtod(value, NULL) : fallback;
}

static void add_steps(struct draw *draw, FILE *file, int card, double seconds)
{
    /* Waits for a step that has its time, and is not yet written. */
    flock(fileno(file), LOCK_SH);
    flock(fileno(file), LOCK_UN);
    for (char value[VALUE_SIZE]; next_value(file, card, "step", value);) {
        char *rest;
        double since = seconds - strtod(value, &rest);
        double more_watts = since >= 0 ? strtod(rest, NULL) : 0;
        draw->watts += more_watts;
        draw->joules += more_watts * since;
    }
    fclose(file);
}

struct draw script_draw(int card, double seconds)
{
    double watts = script_number(card, "watts", 0);
    struct draw draw = {watts, watts * (seconds - script_number(DRIVER, "start", 0))};
    add_steps(&draw, open_script("", "re"), card, seconds);
    add_steps(&draw, open_script(".kernels", "re"), card, seconds);
    return draw;
}

static double append_step(const char *suffix, int card, double watts)
{
    FILE *file = open_script(suffix, "ae");
    flock(fileno(file), LOCK_EX);
    double now = script_now();
    fprintf(file, "%d step %f %f\n", card, now, watts);
    fclose(file);
    return now;
}

void script_step(int card, double watts)
{
    append_step("", card, watts);
}

/* Thousands of these in the script itself would slow every call. */
double script_kernel_step(int card, double watts)
{
    return append_step(".kernels", card, watts);
}

void script_log(int owner, const char *call)
{
    FILE *file = open_script(".log", "ae");
    fprintf(file, "%d %s\n", owner, call);
    fclose(file);
}
