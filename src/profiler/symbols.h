/* The functions of an ELF file, by address. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#define STUBS_NAME "[plt]"

struct code_symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *file; /* of a static function, or "" */
    int rank;         /* among the names of one address, the lowest is the best known */
    uint32_t number;  /* in the recording, from 1; 0 until it is in a sample */
};

/* A zeroed struct is empty. The owner frees `items`. Texts last as long as their Elf. */
struct symbols {
    struct code_symbol *items;
    size_t count;
};

/* Adds the table of this type, SHT_SYMTAB or SHT_DYNSYM. Returns whether the file has one. */
bool symbols_add_table(struct symbols *symbols, Elf *elf, unsigned type);

/* Adds the stubs through which it calls other files, as one function for each section. */
void symbols_add_stubs(struct symbols *symbols, Elf *elf);

void symbols_sort(struct symbols *symbols);

/* NULL unless a function's own extent holds the address: the nearest would be a guess. */
struct code_symbol *symbols_find(const struct symbols *symbols, uint64_t address);
