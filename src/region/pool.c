#include "region/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "region/guest.h"

static uint64_t namespace_of(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 ? status.st_ino : 0;
}

static size_t size_of(size_t block_count)
{
    return (block_count + 1) * BLOCK_SIZE;
}

/* The limit on a file's size holds for memory files too. */
static size_t affordable_blocks(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size_of(POOL_BLOCKS_MAX))
        return POOL_BLOCKS_MAX;
    return limit.rlim_cur < size_of(1) ? 0 : limit.rlim_cur / BLOCK_SIZE - 1;
}

bool pool_create(struct pool_handle *handle, struct error *error)
{
    *handle = (struct pool_handle){.block_count = affordable_blocks()};
    if (handle->block_count == 0)
        return fail(error, "the limit on file sizes (ulimit -f) leaves no room for events");
    char name[32];
    text_set(name, sizeof name, "joules-%" PRIx64, (uint64_t)clock_now_ns());
    int descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    size_t size = size_of(handle->block_count);
    void *memory = MAP_FAILED;
    /* Without the seals, a program could shrink the file and crash the collector. */
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
        fail_system(error, errno, "cannot create shared memory for events");
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    madvise(memory, size, MADV_DONTDUMP);
    handle->descriptor = descriptor;
    handle->pool = memory;
    handle->pool->version = POOL_VERSION;
    handle->pool->guest_version = GUEST_VERSION;
    handle->pool->block_count = (uint32_t)handle->block_count;
    handle->pool->pid_namespace = namespace_of("/proc/self/ns/pid");
    handle->pool->time_namespace = namespace_of("/proc/self/ns/time");
    text_set(handle->address, sizeof handle->address, "/proc/%d/fd/%d:%s", getpid(), descriptor,
             name);
    return true;
}

void pool_destroy(struct pool_handle *handle)
{
    if (!handle->pool)
        return;
    munmap(handle->pool, size_of(handle->block_count));
    close(handle->descriptor);
    handle->pool = NULL;
}

/* The process number may have been reused, and then the path leads to someone else's file. */
static int open_pool(const char *address, struct error *error)
{
    char path[64];
    char expected[128];
    char target[128] = "";
    size_t length = strcspn(address, ":");
    text_set(path, sizeof path, "%.*s", (int)length, address);
    text_set(expected, sizeof expected, "/memfd%s (deleted)", address + length);
    errno = ENOENT;
    int descriptor = -1;
    if (readlink(path, target, sizeof target - 1) > 0 && strcmp(target, expected) == 0)
        descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        fail_system(error, errno, "cannot reach the recorder at %s", path);
    return descriptor;
}

struct pool *pool_attach(const char *address, struct error *error)
{
    int descriptor = open_pool(address, error);
    if (descriptor < 0)
        return NULL;
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    struct pool *pool = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    int code = errno;
    close(descriptor);
    if (pool == MAP_FAILED) {
        fail_system(error, code, "cannot map the recorder's memory");
        return NULL;
    }
    madvise(pool, size, MADV_DONTDUMP);
    if (pool->version != POOL_VERSION || size != size_of(pool->block_count))
        fail(error, "the joules command is too old or too new for this program's library");
    else if (pool->time_namespace != namespace_of("/proc/self/ns/time"))
        fail(error, "this program's clock is in another time namespace than the recorder's");
    else
        return pool;
    munmap(pool, size);
    return NULL;
}

bool pool_shares_pids(const struct pool *pool)
{
    return pool->pid_namespace == namespace_of("/proc/self/ns/pid");
}

void pool_ring(struct pool *pool)
{
    atomic_fetch_add(&pool->bell, 1);
    syscall(SYS_futex, &pool->bell, FUTEX_WAKE, 1);
}

void pool_wait(struct pool *pool, uint32_t heard, int64_t deadline_ns)
{
    struct timespec deadline = ns_to_timespec(deadline_ns);
    syscall(SYS_futex, &pool->bell, FUTEX_WAIT_BITSET, heard, &deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}
