/*
 * gcc gives the call that starts a parallel region no line of its own, so the line table shows
 * that of some earlier statement. The function into which it moves the region's body has the right
 * one, and its address is the call's first argument.
 */
#pragma once

#include <elfutils/libdwfl.h>

/* That function's address, from the last byte of the call; or 0. It reads only x86-64's code. */
Dwarf_Addr outlined_function(Dwfl_Module *module, Dwarf_Addr last_byte);
