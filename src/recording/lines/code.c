#include "recording/lines/code.h"

#include "base/bytes.h"

const char *symbol_at(Dwfl_Module *module, Dwarf_Addr address, GElf_Off *offset, GElf_Sym *symbol)
{
    const char *name = dwfl_module_addrinfo(module, address, offset, symbol, NULL, NULL, NULL);
    /* In a stripped file, the nearest symbol is some other function's. */
    return name && *offset < symbol->st_size ? name : NULL;
}

bool code_read(struct code *code, Dwarf_Addr address, size_t size)
{
    GElf_Ehdr header;
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(code->module, &bias);
    if (!elf || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
        return false;
    Dwarf_Addr start = address;
    Elf_Scn *section = dwfl_module_address_section(code->module, &start, &bias);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf || start > data->d_size || size > data->d_size - start)
        return false;
    *code = (struct code){code->module, (const uint8_t *)data->d_buf + start, size, address};
    return true;
}

bool code_read_function(struct code *code, Dwarf_Addr inside)
{
    GElf_Off offset;
    GElf_Sym symbol;
    return symbol_at(code->module, inside, &offset, &symbol) &&
           code_read(code, inside - offset, symbol.st_size);
}

Dwarf_Addr code_target(const struct code *code, size_t end)
{
    return code->address + end + (Dwarf_Addr)(int32_t)load_u32(code->bytes + end - 4);
}
