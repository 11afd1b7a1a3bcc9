/* Where functions were written, from a file's debugging information. */
#pragma once

#include "profiler/symbols.h"

typedef void source_taker(void *context, uint32_t number, const char *file, int line);

/* For each symbol that has a number. */
void source_find_all(Elf *elf, const struct symbols *symbols, source_taker *take, void *context);
