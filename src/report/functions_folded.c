/* Folded stacks, as flamegraph.pl and speedscope read them: frames, a space, and microjoules. */
#include <string.h>

#include "report/functions.h"
#include "report/render.h"

/* The format has no way to quote. */
static void put_name(FILE *stream, const char *name)
{
    for (const unsigned char *next = (const void *)name; *next; next++) {
        if (*next == ';' || *next < ' ' || *next == 0x7f)
            fprintf(stream, "\\x%02x", *next);
        else
            putc_unlocked(*next, stream);
    }
}

static void put_frames(FILE *stream, const struct call_path *path)
{
    const char *labels[STACK_DEPTH_MAX];
    size_t count = 0;
    for (; path; path = path->caller)
        labels[count++] = path->function->label;
    while (count > 0) {
        put_name(stream, labels[--count]);
        fputs(count ? ";" : "", stream);
    }
}

/* A reader would take a name's last number for a second count, so the name must not end in one. */
static bool ends_in_number(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space && !space[1 + strspn(space + 1, "0123456789.")];
}

/* What labels the total is the root of every stack, so that no picture is without it. */
static bool begin_line(FILE *stream, const struct summary *summary, double joules)
{
    if (!(joules * 1e6 >= 0.5))
        return false;
    fputs(summary->coverage.estimated ? "[estimated];" : "", stream);
    fputs(summary->total.complete ? "" : "[incomplete];", stream);
    return true;
}

static void put_remainder(FILE *stream, const struct summary *summary, const char *name,
                          double joules)
{
    if (begin_line(stream, summary, joules))
        fprintf(stream, "%s %.0f\n", name, joules * 1e6);
}

static bool write_summary(FILE *stream, const struct summary *summary)
{
    const struct functions *functions = summary->functions;
    for (size_t i = 0; i < functions->path_count; i++) {
        const struct call_path *path = functions->paths[i];
        if (!begin_line(stream, summary, path->self.joules))
            continue;
        put_frames(stream, path);
        if (path->function->method == FUNCTION_BY_TIME)
            fputs(" [by time]", stream);
        else if (ends_in_number(path->function->label))
            fputc('_', stream);
        fprintf(stream, " %.0f\n", path->self.joules * 1e6);
    }
    put_remainder(stream, summary, "[idle]", functions->idle_joules);
    put_remainder(stream, summary, "[unattributed]", functions->unattributed_joules);
    return true;
}

static bool check_summary(const struct summary *summary, struct error *error)
{
    if (!summary->functions)
        return fail(error, "there are no stacks to fold: they are sampled by joules run --profile");
    if (summary->functions->samples == 0)
        return fail(error, "there are no stacks to fold: none was sampled; it takes a longer run");
    return summary->functions->joules > 0 ||
           fail(error, "there are no stacks to fold: no function has any energy that is known");
}

const struct format folded_format = {"folded", ".folded", write_summary, .check = check_summary};
