#include "base/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "base/library.h"
#include "base/text.h"

struct demangler demangler_load(void)
{
    static const struct symbol symbol = {"__cxa_demangle", .required = true};
    struct demangler demangler = {0};
    library_load("libstdc++.so.6", &symbol, 1, &demangler, &(struct error){0});
    return demangler;
}

bool demangle(const struct demangler *demangler, const char *symbol, char *name, size_t size)
{
    /* A symbol's version follows an @. */
    bool fits = text_set(name, size, "%.*s", (int)strcspn(symbol, "@"), symbol);
    const char *module_end = strstr(name, "_MOD_");
    if (text_after(name, "_Z") && demangler->of_cxx) {
        char *plain = demangler->of_cxx(name, NULL, NULL, &(int){0});
        if (plain)
            fits = text_set(name, size, "%s", plain);
        free(plain);
    } else if (text_after(name, "__") && module_end > name + 2) {
        /* gfortran's __module_MOD_procedure */
        int length = (int)(module_end - name);
        fits = text_set(name, size, "%.*s::%s", length - 2, symbol + 2,
                        symbol + length + strlen("_MOD_"));
    }
    return fits;
}
