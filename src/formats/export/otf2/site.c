#include "formats/export/otf2/site.h"

#include <dirent.h>
#include <errno.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"

#define ANCHOR ".otf2"

/* The anchor is last to come, so that half an archive does not open. */
static const char *const suffixes[] = {"", ".def", ".marker", ANCHOR};

static char *path_of(char path[PATH_MAX], const char *folder, const char *name, const char *suffix)
{
    text_set(path, PATH_MAX, "%s/%s%s", folder, name, suffix);
    return path;
}

static bool is_ours(const char *anchor)
{
    struct stat status;
    if (lstat(anchor, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    char *creator = NULL;
    if (reader) {
        OTF2_Reader_GetCreator(reader, &creator);
        OTF2_Reader_Close(reader);
    }
    bool ours = creator && text_after(creator, SITE_CREATOR);
    free(creator);
    return ours;
}

static bool is_of_a_location(const char *name)
{
    int number;
    const char *rest = text_numbered(name, "", &number);
    return rest && (strcmp(rest, ".evt") == 0 || strcmp(rest, ".def") == 0);
}

/* Returns whether it is a folder that holds nothing else. */
static bool visit_locations(const char *path, bool deleting)
{
    struct stat status;
    DIR *folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    if (!folder)
        return false;
    bool only = true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_of_a_location(entry->d_name))
            only &= strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
        else if (deleting)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    return only;
}

static void remove_archive(const char *folder, const char *name)
{
    char path[PATH_MAX];
    for (size_t i = ARRAY_LENGTH(suffixes); i-- > 1;)
        unlink(path_of(path, folder, name, suffixes[i]));
    visit_locations(path_of(path, folder, name, ""), true);
    rmdir(path);
}

static bool check_room(const struct site *site, struct error *error)
{
    char path[PATH_MAX];
    bool ours = is_ours(path_of(path, site->folder, site->name, ANCHOR));
    for (size_t i = ARRAY_LENGTH(suffixes); i-- > 0;) {
        struct stat status;
        if (lstat(path_of(path, site->folder, site->name, suffixes[i]), &status) != 0)
            continue;
        if (!ours || !(*suffixes[i] || visit_locations(path, false)))
            return fail(error,
                        "%s is in the way: an OTF2 archive needs that name, and it is not just an "
                        "earlier export; choose another name, or a new folder with -f otf2 -o DIR",
                        path);
    }
    return true;
}

static bool split_path(struct site *site, const char *path, struct error *error)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    if (strlen(path) > PATH_MAX - 2 * NAME_MAX || strlen(name) > NAME_MAX - strlen(".marker"))
        return fail_system(error, ENAMETOOLONG, "cannot write %s", path);
    if (dot && dot > name && strcasecmp(dot, ANCHOR) == 0) {
        text_set(site->folder, sizeof site->folder, "%.*s", slash ? (int)(slash - path) : 1,
                 slash ? path : ".");
        text_set(site->name, sizeof site->name, "%.*s", (int)(dot - name), name);
        return true;
    }
    text_set(site->folder, sizeof site->folder, "%s", path);
    text_set(site->name, sizeof site->name, "traces");
    site->made_folder = mkdir(path, 0777) == 0;
    return site->made_folder || errno == EEXIST ||
           fail_system(error, errno, "cannot write %s", path);
}

bool site_open(struct site *site, const char *path, struct error *error)
{
    *site = (struct site){0};
    if (!split_path(site, path, error) || !check_room(site, error))
        return false;
    return mkdtemp(path_of(site->draft, site->folder, "unfinished", ".XXXXXX")) ||
           fail_system(error, errno, "cannot write %s", path);
}

bool site_close(struct site *site, bool whole, struct error *error)
{
    whole = whole && check_room(site, error);
    if (whole)
        remove_archive(site->folder, site->name);
    for (size_t i = 0; whole && i < ARRAY_LENGTH(suffixes); i++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        whole = rename(path_of(from, site->draft, site->name, suffixes[i]),
                       path_of(to, site->folder, site->name, suffixes[i])) == 0 ||
                fail_system(error, errno, "cannot write %s", to);
    }
    remove_archive(site->draft, site->name);
    rmdir(site->draft);
    if (!whole && site->made_folder)
        rmdir(site->folder);
    return whole;
}
