#include "profiler/symbols.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

static void add(struct symbols *symbols, struct code_symbol symbol)
{
    struct code_symbol *slot = ARRAY_ADD(symbols->items, symbols->count);
    if (slot)
        *slot = symbol;
}

/* malloc is better known than __libc_malloc, and that than a local alias of it. */
static int rank_of(const char *name, bool local)
{
    return (local ? 1 << 20 : 0) + (int)(strspn(name, "_") << 10) + (int)strnlen(name, 1023);
}

static void add_entries(struct symbols *symbols, Elf *elf, Elf_Data *data, size_t strings)
{
    const char *file = "";
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_code = (type == STT_FUNC || type == STT_GNU_IFUNC) && entry.st_size > 0 &&
                       entry.st_shndx != SHN_UNDEF;
        const char *name =
            is_code || type == STT_FILE ? elf_strptr(elf, strings, entry.st_name) : NULL;
        if (name && type == STT_FILE)
            file = name;
        bool local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        if (name && *name && is_code)
            add(symbols, (struct code_symbol){entry.st_value, entry.st_size, name,
                                              local ? file : "", rank_of(name, local)});
    }
}

bool symbols_add_table(struct symbols *symbols, Elf *elf, unsigned type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        if (data)
            add_entries(symbols, elf, data, header.sh_link);
        return data != NULL;
    }
    return false;
}

void symbols_add_stubs(struct symbols *symbols, Elf *elf)
{
    size_t strings;
    if (elf_getshdrstrndx(elf, &strings) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        const char *name = elf_strptr(elf, strings, header.sh_name);
        if (name && text_after(name, ".plt"))
            add(symbols, (struct code_symbol){header.sh_addr, header.sh_size, STUBS_NAME, ""});
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct code_symbol *a = left;
    const struct code_symbol *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
}

void symbols_sort(struct symbols *symbols)
{
    if (symbols->count == 0)
        return;
    qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_symbols);
    size_t kept = 1;
    for (size_t i = 1; i < symbols->count; i++) {
        if (symbols->items[i].address != symbols->items[kept - 1].address)
            symbols->items[kept++] = symbols->items[i];
    }
    symbols->count = kept;
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_symbol *symbol = item;
    return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

struct code_symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
    if (symbols->count == 0)
        return NULL;
    return bsearch(&address, symbols->items, symbols->count, sizeof *symbols->items,
                   compare_address);
}
