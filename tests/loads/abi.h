/*
 * Holds our declarations against a vendor's header. The compiler checks constants and signatures.
 * The program checks that each member of TABLE is loaded from the function that it stands for.
 */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdio.h>

#define SAME_VALUE(ours, theirs) static_assert((long)(ours) == (long)(theirs), #ours)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members. */
#define OURS_FITS(member, function, Result, ...)                                                   \
    static_assert(_Generic((TABLE){0}.member, Result(*)(__VA_ARGS__) : 1, default : 0), #member);
#define THEIRS_FITS(member, function, Result, ...)                                                 \
    static_assert(_Generic(&function, Result(*)(__VA_ARGS__) : 1, default : 0), #function);
#define BINDING(member, function, ...)                                                             \
    {#function, (void (*)(void))table.member, (void (*)(void))function},
/* NOLINTEND(bugprone-macro-parentheses) */

struct binding {
    const char *name;
    void (*loaded)(void);
    void (*linked)(void);
};

static inline void print_bindings(const struct binding *bindings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%s %s\n", bindings[i].name,
               bindings[i].loaded == bindings[i].linked ? "bound" : "misbound");
}
