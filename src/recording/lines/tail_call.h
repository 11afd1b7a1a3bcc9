/*
 * A function that ends with a parallel region may jump to the runtime, and not call it. The
 * runtime then reports the place from which that function was called.
 */
#pragma once

#include <elfutils/libdwfl.h>

/*
 * From the last byte of the reported call, that of the call or jump which enters the runtime. It is
 * 0 if that is not known to be in this file. Code that cannot be read is taken to call it directly.
 */
Dwarf_Addr tail_call_follow(Dwfl_Module *module, Dwarf_Addr last_byte);
