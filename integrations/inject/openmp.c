/* OpenMP's parallel regions, by their place in a file. The recorder finds their names later. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "abi/ompt.h"
#include "base/clock.h"
#include "base/text.h"
#include "messenger.h"

#define UNKNOWN_PLACE "omp parallel"

struct openmp_tool *ompt_start_tool(unsigned version, const char *runtime);

struct site {
    uintptr_t address;
    bool described;
    unsigned long long unloads; /* of libraries, when it was; another may have its address now */
    char place[GUEST_TEXT_MAX];
};

static void *sites;

/* The loader's name for it may be relative to a folder that the program has left. */
static bool find_mapped_file(uintptr_t address, char path[PATH_MAX])
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool found = false;
    char *line = NULL;
    for (size_t size = 0; !found && getline(&line, &size, maps) > 0;) {
        char *rest;
        const char *file = strchr(line, '/');
        found = file && strtoull(line, &rest, 16) <= address &&
                address < strtoull(rest + 1, NULL, 16) &&
                text_set(path, PATH_MAX, "%.*s", (int)strcspn(file, "\n"), file);
    }
    free(line);
    fclose(maps);
    return found;
}

static bool cut_deleted(char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);
    if (length < strlen(suffix) || strcmp(path + length - strlen(suffix), suffix) != 0)
        return false;
    path[length - strlen(suffix)] = '\0';
    return true;
}

/* A file that has been replaced gets no size, so that the recorder takes no names from the new one.
 */
static void describe(struct site *site, const struct dl_phdr_info *object)
{
    char path[PATH_MAX];
    struct stat status = {0};
    if (!find_mapped_file(site->address, path))
        text_set(path, sizeof path, "%s",
                 *object->dlpi_name ? object->dlpi_name : program_invocation_name);
    else if (!cut_deleted(path))
        stat(path, &status);
    text_set(site->place, sizeof site->place, PLACE_FORMAT,
             (uint64_t)(site->address - object->dlpi_addr), (uint64_t)status.st_size,
             (uint64_t)timespec_to_ns(status.st_mtim), path);
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* Returns 1 to end the walk, which is at the first object for a site that is known. */
static int examine(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct site *site = context;
    if (site->described && site->unloads == object->dlpi_subs)
        return 1;
    site->unloads = object->dlpi_subs;
    site->described = holds(object, site->address);
    if (site->described) {
        int code = errno;
        describe(site, object);
        errno = code;
    }
    return site->described;
}

static int compare_sites(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left;
    uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static struct site *site_at(uintptr_t address)
{
    struct site **found = tfind(&address, &sites, compare_sites);
    if (found)
        return *found;
    struct site *site = malloc(sizeof *site);
    if (site) {
        *site = (struct site){address};
        if (tsearch(site, &sites, compare_sites))
            return site;
    }
    free(site);
    return NULL;
}

static openmp_parallel_begin begin;
static void begin(void *task, const void *frame, void *parallel, unsigned threads, int flags,
                  const void *return_address)
{
    (void)task, (void)frame, (void)parallel, (void)threads, (void)flags;
    messenger_lock();
    /* The return address may belong to the next line already. */
    struct site *site = return_address ? site_at((uintptr_t)return_address - 1) : NULL;
    bool known = site && dl_iterate_phdr(examine, site);
    messenger_send(0, GUEST_PARALLEL, KEY_OPENMP, known ? site->place : UNKNOWN_PLACE);
    messenger_unlock();
}

static openmp_parallel_end end;
static void end(void *parallel, void *task, int flags, const void *return_address)
{
    (void)parallel, (void)task, (void)flags, (void)return_address;
    messenger_send(0, GUEST_POP, KEY_OPENMP, "");
}

static int initialize(openmp_lookup lookup, int device, void *data)
{
    (void)device, (void)data;
    openmp_set_callback set = (openmp_set_callback)lookup("ompt_set_callback");
    if (set && set(OPENMP_PARALLEL_END, (openmp_function)end) == OPENMP_CALLS_ALWAYS &&
        set(OPENMP_PARALLEL_BEGIN, (openmp_function)begin) == OPENMP_CALLS_ALWAYS)
        return 1;
    messenger_note("OpenMP regions are not recorded: the runtime does not report all of them");
    return 0;
}

static void finalize(void *data)
{
    (void)data;
}

struct openmp_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct openmp_tool tool = {initialize, finalize};
    if (!messenger_start(GUEST_OPENMP))
        return NULL;
    /* LLVM's runtime loads Archer only if no other tool wants it, and else races seem to abound. */
    if (!dlsym(RTLD_DEFAULT, "__tsan_init"))
        return &tool;
    messenger_note("OpenMP regions are not recorded: ThreadSanitizer needs the tools interface");
    return NULL;
}
