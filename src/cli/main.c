#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/spelling.h"
#include "joules.h"

static const char help[] =
    "Usage: joules COMMAND [OPTION]...\n"
    "Measure how much energy a program uses and where it goes, and lower it.\n"
    "\n"
    "Commands:\n"
    "  list      show the channels, and for each unusable sensor the reason and the fix\n"
    "  run       measure a command, like time(1)\n"
    "  watch     show each channel's power as it changes\n"
    "  report    summarise a recording, or another tool's log\n"
    "  export    write a recording's timeline as CSV, OTF2, a Perfetto trace or a PMT dump\n"
    "  assess    rate a sensor with a known load: what it can and cannot resolve\n"
    "  serve     give Prometheus the energy of each channel and Slurm job\n"
    "  hold      hold clocks and power limits while a command runs\n"
    "  latency   measure how long a change of clock takes to take effect\n"
    "  tune      lower a GPU program's energy while it runs, within a slowdown\n"
    "  sweep     run a command at a series of clocks or power limits, and find the best\n"
    "  workload  load a GPU with a chosen arithmetic intensity, or measure its roofline\n"
    "\n"
    "Examples:\n"
    "  joules list\n"
    "  joules run -- ./solver input.dat\n"
    "  joules run --record solver.joules -- ./solver && joules report solver.joules\n"
    "\n"
    "See joules COMMAND --help, joules --version, and the manual pages joules(1) and joules(3).\n";

static const struct {
    const char *name;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"assess", command_assess}, {"export", command_export}, {"list", command_list},
    {"report", command_report}, {"run", command_run},       {"serve", command_serve},
    {"watch", command_watch},   {"hold", command_hold},     {"latency", command_latency},
    {"tune", command_tune},     {"sweep", command_sweep},   {"workload", command_workload},
};

/* A file of ours must not take the place of a closed stream. The command still finds it closed. */
static void reserve_standard_streams(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
}

static int refuse(const char *name)
{
    const char *meant = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (is_slip_for(name, strlen(name), commands[i].name) &&
            (!meant || *commands[i].name == *name))
            meant = commands[i].name;
    }
    static const char *const options[] = {"--help", "--version"};
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++) {
        if (is_slip_for(name, strlen(name), options[i]))
            meant = options[i];
    }
    char advice[160] = "the commands are list, run, watch, report, export, assess, serve, hold, "
                       "latency, tune, sweep and workload";
    if (meant)
        text_set(advice, sizeof advice, "did you mean %s?", meant);
    return complain(EXIT_USAGE,
                    "unknown command '%s'; %s (to measure a program: joules run -- PROGRAM)", name,
                    advice);
}

int main(int count, char **arguments)
{
    reserve_standard_streams();
    if (count < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *name = arguments[1];
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0)
        return print_help("joules " JOULES_VERSION "\n");
    bool wants_help = strcmp(name, "help") == 0;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || (wants_help && count == 2))
        return print_help(help);
    if (wants_help)
        name = arguments[2];
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (strcmp(commands[i].name, name) != 0)
            continue;
        if (wants_help)
            return commands[i].run(2, (char *[]){arguments[2], "--help", NULL});
        return commands[i].run(count - 1, arguments + 1);
    }
    return refuse(name);
}
