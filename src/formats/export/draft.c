#include "formats/export/draft.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

bool draft_open(struct draft *draft, const char *path, struct error *error)
{
    *draft = (struct draft){path};
    if (!realpath(path, draft->target))
        text_set(draft->target, sizeof draft->target, "%s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    errno = ENAMETOOLONG;
    if (text_set(draft->name, sizeof draft->name, "%s.%d.unfinished", draft->target, getpid()) &&
        (!exists || access(path, W_OK) == 0))
        draft->stream = fopen(draft->name, "wxe");
    if (!draft->stream)
        return fail_system(error, errno, "cannot write %s", path);
    if (exists)
        fchmod(fileno(draft->stream), status.st_mode & ACCESSPERMS);
    return true;
}

bool draft_close(struct draft *draft, bool whole, struct error *error)
{
    bool closed = fclose(draft->stream) == 0;
    whole = whole && ((closed && rename(draft->name, draft->target) == 0) ||
                      fail_system(error, errno, "cannot write %s", draft->path));
    if (!whole)
        unlink(draft->name);
    return whole;
}
