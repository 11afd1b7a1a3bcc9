/* A file of code as it was when a process mapped it. Names never come from a later version. */
#pragma once

#include <elfutils/libdw.h>

#include "profiler/event.h"
#include "profiler/source.h"

enum binary_state {
    BINARY_UNREAD,
    BINARY_READ,
    BINARY_NO_FILE, /* code that was made at run time */
    BINARY_GONE,    /* replaced, deleted or unreadable */
};

struct binary {
    char *path;
    struct binary *namesake; /* another file that had this path */
    uint8_t build_id[BUILD_ID_MAX];
    size_t build_id_size;
    uint64_t inode;
    int64_t changed_ns; /* the inode's ctime; -1 if the file at the path is another */

    enum binary_state state;
    void *image; /* of the vDSO */
    Elf *elf;
    Elf *debug_elf;
    GElf_Phdr *segments;
    size_t segment_count;
    Dwarf_CFI *frames; /* NULL if it has none */
    struct symbols symbols;
    uint32_t unnamed_number; /* in the recording, of its code outside all symbols; or 0 */
};

/* A zeroed struct is empty. */
struct binaries {
    void *index;
    struct binary **items;
    size_t count;
};

/* NULL if there is no room for another. */
struct binary *binaries_find(struct binaries *binaries, const struct code_mapping *mapping);
void binaries_free(struct binaries *binaries);

/* Reads its symbols and frames, the first time. `process` is one that has it mapped. */
void binary_read(struct binary *binary, uint32_t process);

/* From an offset in the file to the address that its tables use. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);

/* Tells where each symbol that has a number was written, if there is debugging information. */
void binary_find_sources(const struct binary *binary, source_taker *take, void *context);
