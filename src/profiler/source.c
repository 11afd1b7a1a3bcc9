#include "profiler/source.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

#include "base/array.h"

struct search {
    struct code_symbol *wanted; /* by address */
    size_t count;
    source_taker *take;
    void *context;
};

/* Only the first row at a function's entry is its own: later ones may be of inlined code. */
static void tell(const struct search *search, Dwarf_Die *unit, const struct code_symbol *symbol)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool ends;
        int number;
        if (dwarf_lineaddr(line, &address) != 0 || address != symbol->address ||
            dwarf_lineendsequence(line, &ends) != 0 || ends)
            continue;
        const char *file = dwarf_linesrc(line, NULL, NULL);
        if (file && dwarf_lineno(line, &number) == 0 && number >= 0)
            search->take(search->context, symbol->number, file, number);
        return;
    }
}

static size_t first_from(const struct search *search, uint64_t address)
{
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (search->wanted[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* By the unit's own ranges, since clang writes no .debug_aranges. */
static void search_unit(const struct search *search, Dwarf_Die *unit)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
        /* A linker leaves the ranges of code that it discarded at 0. */
        size_t i = start ? first_from(search, start) : search->count;
        for (; i < search->count && search->wanted[i].address < end; i++)
            tell(search, unit, &search->wanted[i]);
    }
}

void source_find_all(Elf *elf, const struct symbols *symbols, source_taker *take, void *context)
{
    struct search search = {.take = take, .context = context};
    for (size_t i = 0; i < symbols->count; i++) {
        struct code_symbol *slot =
            symbols->items[i].number ? ARRAY_ADD(search.wanted, search.count) : NULL;
        if (slot)
            *slot = symbols->items[i];
    }
    Dwarf *dwarf = search.count ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    size_t header_size;
    Dwarf_Off next;
    for (Dwarf_Off at = 0; dwarf && !dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL);
         at = next) {
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, at + header_size, &unit))
            search_unit(&search, &unit);
    }
    dwarf_end(dwarf);
    free(search.wanted);
}
