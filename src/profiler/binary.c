#include "profiler/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#define BINARIES_MAX 4096

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct binary *)left)->path, ((const struct binary *)right)->path);
}

/* A file that has changed since the mapping may not be what was mapped, even in the same inode. */
static int64_t change_before(const struct code_mapping *mapping)
{
    struct stat status;
    if (stat(mapping->path, &status) != 0 || status.st_ino != mapping->inode)
        return -1;
    int64_t mapped_ns = mapping->time_ns + clock_read_ns(CLOCK_REALTIME) - clock_now_ns();
    return timespec_to_ns(status.st_ctim) <= mapped_ns ? timespec_to_ns(status.st_ctim) : -1;
}

static bool is_same(const struct binary *known, const struct binary *wanted)
{
    if (wanted->state == BINARY_NO_FILE)
        return true;
    if (wanted->build_id_size == 0)
        return known->inode == wanted->inode && known->changed_ns == wanted->changed_ns;
    return known->build_id_size == wanted->build_id_size &&
           memcmp(known->build_id, wanted->build_id, wanted->build_id_size) == 0;
}

static struct binary *add_binary(struct binaries *binaries, const struct binary *wanted)
{
    size_t size = strlen(wanted->path) + 1;
    struct binary *binary = binaries->count < BINARIES_MAX ? malloc(sizeof *binary + size) : NULL;
    struct binary **slot = binary ? ARRAY_ADD(binaries->items, binaries->count) : NULL;
    if (!slot) {
        free(binary);
        return NULL;
    }
    *slot = binary;
    *binary = *wanted;
    binary->path = memcpy(binary + 1, wanted->path, size);
    struct binary **first = tsearch(binary, &binaries->index, compare_paths);
    if (first && *first != binary) {
        binary->namesake = (*first)->namesake;
        (*first)->namesake = binary;
    }
    return binary;
}

static bool is_vdso(const char *path)
{
    return strcmp(path, "[vdso]") == 0;
}

struct binary *binaries_find(struct binaries *binaries, const struct code_mapping *mapping)
{
    struct binary wanted = {(char *)mapping->path, .build_id_size = mapping->build_id_size,
                            .inode = mapping->inode, .changed_ns = -1};
    memcpy(wanted.build_id, mapping->build_id, sizeof wanted.build_id);
    /* A 32-bit process has another vDSO than ours. */
    bool our_vdso = is_vdso(mapping->path) && mapping->start > UINT32_MAX;
    bool is_file =
        mapping->build_id_size || (mapping->inode && !text_after(wanted.path, "/memfd:"));
    if (!is_file && !our_vdso)
        wanted = (struct binary){"", .state = BINARY_NO_FILE};
    else if (is_file && !mapping->build_id_size)
        wanted.changed_ns = change_before(mapping);
    struct binary **first = tfind(&wanted, &binaries->index, compare_paths);
    for (struct binary *known = first ? *first : NULL; known; known = known->namesake) {
        if (is_same(known, &wanted))
            return known;
    }
    return add_binary(binaries, &wanted);
}

static void keep(void *item)
{
    (void)item;
}

void binaries_free(struct binaries *binaries)
{
    tdestroy(binaries->index, keep);
    for (size_t i = 0; i < binaries->count; i++) {
        struct binary *binary = binaries->items[i];
        dwarf_cfi_end(binary->frames);
        elf_end(binary->elf);
        elf_end(binary->debug_elf);
        free(binary->image);
        free(binary->segments);
        free(binary->symbols.items);
        free(binary);
    }
    free(binaries->items);
}

struct opened {
    Elf *elf; /* NULL if the file is not there, or is another */
    int descriptor;
    struct stat status;
};

static void close_file(struct opened *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (struct opened){.descriptor = -1};
}

/* It is read, not mapped: a file that is cut short later must not raise SIGBUS here. */
static struct opened open_file(const char *path)
{
    struct opened file = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.descriptor >= 0 && fstat(file.descriptor, &file.status) == 0 &&
        S_ISREG(file.status.st_mode))
        file.elf = elf_begin(file.descriptor, ELF_C_READ, NULL);
    if (elf_kind(file.elf) != ELF_K_ELF)
        close_file(&file);
    return file;
}

static bool has_build_id(Elf *elf, const void *wanted, size_t size)
{
    const void *id;
    return elf && dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)size && !memcmp(id, wanted, size);
}

static struct opened open_if_same(const struct binary *binary, const char *path)
{
    struct opened file = open_file(path);
    bool same = binary->build_id_size
                    ? has_build_id(file.elf, binary->build_id, binary->build_id_size)
                    : file.status.st_ino == binary->inode &&
                          timespec_to_ns(file.status.st_ctim) == binary->changed_ns;
    if (!same)
        close_file(&file);
    return file;
}

/* A process may have another root, as in a container, and keeps its own program when deleted. */
static struct opened open_code(const struct binary *binary, uint32_t process)
{
    char path[PATH_MAX + 32];
    struct opened file = open_if_same(binary, binary->path);
    text_set(path, sizeof path, "/proc/%u/root%s", process, binary->path);
    file = file.elf ? file : open_if_same(binary, path);
    text_set(path, sizeof path, "/proc/%u/exe", process);
    return file.elf ? file : open_if_same(binary, path);
}

/* Where a distribution's package puts it, or beside the file, as objcopy --add-gnu-debuglink. */
static struct opened open_debug_file(const char *code_path, Elf *code)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(code, &id);
    if (size < 2)
        return (struct opened){.descriptor = -1};
    char path[PATH_MAX] = "/usr/lib/debug/.build-id/";
    for (ssize_t i = 0; i < size; i++)
        text_append(path, sizeof path, "%02x%s", ((const uint8_t *)id)[i], i == 0 ? "/" : "");
    text_append(path, sizeof path, ".debug");
    struct opened file = open_file(path);
    const char *link = file.elf ? NULL : dwelf_elf_gnu_debuglink(code, &(GElf_Word){0});
    const char *slash = strrchr(code_path, '/');
    if (link && slash) {
        text_set(path, sizeof path, "%.*s/%s", (int)(slash - code_path), code_path, link);
        file = open_file(path);
    }
    if (!has_build_id(file.elf, id, (size_t)size))
        close_file(&file);
    return file;
}

/* What has been read stays in memory, so the number of files is not limited by descriptors. */
static Elf *detach(struct opened *file)
{
    elf_cntl(file->elf, ELF_C_FDDONE);
    if (file->descriptor >= 0)
        close(file->descriptor);
    return file->elf;
}

static void read_tables(struct binary *binary, Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        bool is_code = header.p_type == PT_LOAD && header.p_flags & PF_X;
        GElf_Phdr *slot = is_code ? ARRAY_ADD(binary->segments, binary->segment_count) : NULL;
        if (slot)
            *slot = header;
    }
    binary->frames = dwarf_getcfi_elf(elf);
    if (!symbols_add_table(&binary->symbols, elf, SHT_SYMTAB)) {
        struct opened debug = open_debug_file(binary->path, elf);
        symbols_add_table(&binary->symbols, debug.elf, SHT_SYMTAB);
        binary->debug_elf = detach(&debug);
        symbols_add_table(&binary->symbols, elf, SHT_DYNSYM);
    }
    symbols_add_stubs(&binary->symbols, elf);
    symbols_sort(&binary->symbols);
    binary->state = BINARY_READ;
}

static void read_vdso(struct binary *binary)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT: an address */
    size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
    binary->image = size ? malloc(size) : NULL;
    binary->elf = binary->image ? elf_memory(memcpy(binary->image, header, size), size) : NULL;
    if (binary->elf)
        read_tables(binary, binary->elf);
}

void binary_read(struct binary *binary, uint32_t process)
{
    if (binary->state != BINARY_UNREAD)
        return;
    binary->state = BINARY_GONE;
    if (is_vdso(binary->path)) {
        read_vdso(binary);
        return;
    }
    struct opened file = open_code(binary, process);
    if (!file.elf)
        return;
    /* So that it is known again in /proc/PID/maps, which has no build ids. */
    binary->inode = file.status.st_ino;
    binary->changed_ns = timespec_to_ns(file.status.st_ctim);
    read_tables(binary, file.elf);
    binary->elf = detach(&file);
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        const GElf_Phdr *segment = &binary->segments[i];
        *address = offset - segment->p_offset + segment->p_vaddr;
        if (offset - segment->p_offset < segment->p_filesz)
            return true;
    }
    return false;
}

void binary_find_sources(const struct binary *binary, source_taker *take, void *context)
{
    if (binary->state != BINARY_READ || binary->image)
        return;
    struct opened code = open_if_same(binary, binary->path);
    /* Not from a distribution's debugging files, which take a tenth of a second to unpack. */
    if (code.elf)
        source_find_all(code.elf, &binary->symbols, take, context);
    close_file(&code);
}
