#include "recording/lines/outlined.h"

#include <string.h>

#include "base/bytes.h"
#include "recording/lines/code.h"

/* Arguments are set up within this many bytes before their call. */
#define REACH 128
#define CALL_SIZE 5
#define LEA_SIZE 7
#define RAX 0
#define RDI 7

static Dwarf_Addr if_outlined(const struct code *code, Dwarf_Addr address)
{
    GElf_Off offset;
    const char *name = symbol_at(code->module, address, &offset, &(GElf_Sym){0});
    return name && offset == 0 && strstr(name, "._omp_fn.") ? address : 0;
}

static bool is_wide_prefix(uint8_t byte)
{
    return byte == 0x48 || byte == 0x4c;
}

/* That of the instruction's two operands which is always a register. */
static int register_of(const uint8_t *bytes)
{
    return (bytes[0] & 4) << 1 | (bytes[2] >> 3 & 7);
}

/* lea DISTANCE(%rip), NUMBER */
static bool is_lea(const struct code *code, size_t at, int number)
{
    const uint8_t *bytes = code->bytes + at;
    return at + LEA_SIZE <= code->size && is_wide_prefix(bytes[0]) && bytes[1] == 0x8d &&
           (bytes[2] & 0xc7) == 5 && register_of(bytes) == number;
}

/* The address was loaded just before, or else ahead of a loop; then there must be no other. */
static Dwarf_Addr held_in(const struct code *code, size_t at, int number)
{
    if (at >= LEA_SIZE && is_lea(code, at - LEA_SIZE, number))
        return if_outlined(code, code_target(code, at));
    Dwarf_Addr found = 0;
    for (size_t i = 0; number != RAX && i < code->size; i++) {
        Dwarf_Addr address =
            is_lea(code, i, number) ? if_outlined(code, code_target(code, i + LEA_SIZE)) : 0;
        if (address && found && address != found)
            return 0;
        found = address ? address : found;
    }
    return found;
}

static bool is_call(const struct code *code, size_t at)
{
    const uint8_t *bytes = code->bytes + at;
    if (bytes[0] == 0xff && bytes[1] == 0x15)
        return true;
    Dwarf_Addr low;
    Dwarf_Addr high;
    dwfl_module_info(code->module, NULL, &low, &high, NULL, NULL, NULL, NULL);
    return bytes[0] == 0xe8 && code_target(code, at + CALL_SIZE) - low < high - low;
}

Dwarf_Addr outlined_function(Dwfl_Module *module, Dwarf_Addr last_byte)
{
    struct code code = {module};
    if (!code_read_function(&code, last_byte) || last_byte - code.address <= CALL_SIZE)
        return 0;
    /* The call itself has one byte more if it goes through memory. */
    size_t end = last_byte + 1 - code.address - CALL_SIZE - 1;
    for (size_t at = end; at-- > 0 && end - at < REACH && !is_call(&code, at);) {
        const uint8_t *bytes = code.bytes + at;
        if (is_lea(&code, at, RDI))
            return if_outlined(&code, code_target(&code, at + LEA_SIZE));
        /* mov $ADDRESS, %edi */
        if (bytes[0] == 0xbf && if_outlined(&code, load_u32(bytes + 1)))
            return load_u32(bytes + 1);
        /* mov NUMBER, %rdi */
        if (is_wide_prefix(bytes[0]) && bytes[1] == 0x89 && (bytes[2] & 0xc7) == 0xc0 + RDI)
            return held_in(&code, at, register_of(bytes));
    }
    return 0;
}
