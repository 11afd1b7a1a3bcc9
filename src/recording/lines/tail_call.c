#include "recording/lines/tail_call.h"

#include "base/text.h"
#include "recording/lines/code.h"

#define DIRECT_SIZE 5
#define INDIRECT_SIZE 6
#define SHORT_SIZE 2
/* A stub's jump may follow an endbr64, and the loading of its number. */
#define STUB_REACH 10
#define JUMPS_MAX 8

/* Where a call or a jump leads. */
struct callee {
    const char *name;   /* NULL if it is no function's start, or unknown */
    Dwarf_Addr address; /* 0 if it is in another file */
};

static struct callee relocated_by(Elf *elf, const GElf_Shdr *relocations, size_t number)
{
    Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (number == 0 || !gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)number, &symbol))
        return (struct callee){0};
    return (struct callee){elf_strptr(elf, header.sh_link, symbol.st_name),
                           symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value};
}

/* What the loader puts into a slot of the global offset table. */
static struct callee callee_in(Dwfl_Module *module, Dwarf_Addr slot)
{
    Elf *elf = dwfl_module_getelf(module, &(Dwarf_Addr){0});
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Rela entry;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(data, i, &entry); i++) {
            uint64_t type = GELF_R_TYPE(entry.r_info);
            if (entry.r_offset == slot && (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT))
                return relocated_by(elf, &header, GELF_R_SYM(entry.r_info));
        }
    }
    return (struct callee){0};
}

/* jmp *DISTANCE(%rip) */
static bool jumps_by_slot(const struct code *code, size_t at)
{
    return at + INDIRECT_SIZE <= code->size && code->bytes[at] == 0xff &&
           code->bytes[at + 1] == 0x25;
}

/* A function, or the stub for one. */
static struct callee callee_at(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    const char *name = symbol_at(module, address, &offset, &(GElf_Sym){0});
    if (name)
        return (struct callee){offset == 0 ? name : NULL, address};
    struct code stub = {module};
    for (size_t at = 0; at <= STUB_REACH && code_read(&stub, address, at + INDIRECT_SIZE); at++) {
        if (jumps_by_slot(&stub, at))
            return callee_in(module, code_target(&stub, stub.size));
    }
    return (struct callee){0};
}

static struct callee callee_of_call(const struct code *code, size_t end)
{
    const uint8_t *after = code->bytes + end;
    if (end >= INDIRECT_SIZE && after[-INDIRECT_SIZE] == 0xff && after[1 - INDIRECT_SIZE] == 0x15)
        return callee_in(code->module, code_target(code, end));
    if (end >= DIRECT_SIZE && after[-DIRECT_SIZE] == 0xe8)
        return callee_at(code->module, code_target(code, end));
    return (struct callee){0};
}

/* If the bytes there are a jump out of the function. Sets `end` to that of the jump. */
static struct callee callee_of_jump(const struct code *code, size_t at, size_t *end)
{
    if (jumps_by_slot(code, at))
        return callee_in(code->module, code_target(code, *end = at + INDIRECT_SIZE));
    Dwarf_Addr target = code->address;
    if (code->bytes[at] == 0xe9 && (*end = at + DIRECT_SIZE) <= code->size)
        target = code_target(code, *end);
    if (code->bytes[at] == 0xeb && (*end = at + SHORT_SIZE) <= code->size)
        target += *end + (Dwarf_Addr)(int8_t)code->bytes[at + 1];
    bool leaves = target - code->address >= code->size;
    return leaves ? callee_at(code->module, target) : (struct callee){0};
}

/* With several ways out, nothing tells which one was taken. */
static struct callee only_jump_of(const struct code *code, Dwarf_Addr *last_byte)
{
    struct callee found = {0};
    for (size_t at = 0; at < code->size; at++) {
        size_t end = 0;
        struct callee callee = callee_of_jump(code, at, &end);
        if (!callee.name)
            continue;
        if (found.name)
            return (struct callee){0};
        found = callee;
        *last_byte = code->address + end - 1;
    }
    return found;
}

Dwarf_Addr tail_call_follow(Dwfl_Module *module, Dwarf_Addr last_byte)
{
    struct code code = {module};
    if (!code_read_function(&code, last_byte))
        return last_byte;
    struct callee callee = callee_of_call(&code, last_byte + 1 - code.address);
    for (int jumps = 0; callee.name && jumps < JUMPS_MAX; jumps++) {
        if (text_after(callee.name, "__kmpc_") || text_after(callee.name, "GOMP_"))
            return last_byte;
        if (!callee.address || !code_read_function(&code, callee.address))
            break;
        callee = only_jump_of(&code, &last_byte);
    }
    return 0;
}
