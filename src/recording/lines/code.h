/* A file's machine code, as far as it is x86-64's. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct code {
    Dwfl_Module *module;
    const uint8_t *bytes;
    size_t size;
    Dwarf_Addr address;
};

/* The symbol that holds the address, and how far into it that lies; or NULL. */
const char *symbol_at(Dwfl_Module *module, Dwarf_Addr address, GElf_Off *offset, GElf_Sym *symbol);

/* Both need `module` to be set, and fill in the rest. */
bool code_read(struct code *code, Dwarf_Addr address, size_t size);
bool code_read_function(struct code *code, Dwarf_Addr inside);

/* Of an instruction that ends, at this offset, with a 32-bit distance from its own end. */
Dwarf_Addr code_target(const struct code *code, size_t end);
