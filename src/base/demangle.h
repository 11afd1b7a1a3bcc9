/* Symbols as their programmers wrote them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct demangler {
    char *(*of_cxx)(const char *symbol, char *buffer, size_t *size, int *status); /* or NULL */
};

/* Without the C++ run-time library, C++ names stay as they are. */
struct demangler demangler_load(void);

/* Returns false if it had to cut the name. */
bool demangle(const struct demangler *demangler, const char *symbol, char *name, size_t size);
