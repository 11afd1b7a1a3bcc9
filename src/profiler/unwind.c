/*
 * libdwfl's own unwinder works out each frame's rule anew, and guesses by the frame pointer where
 * there is none. Here a rule is kept, and a stack ends where the tables do.
 */
#include "profiler/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/machine.h"

static enum origin origin_of_register(int64_t number)
{
    if (number == DWARF_STACK)
        return ORIGIN_STACK_POINTER;
    return number == DWARF_FRAME ? ORIGIN_FRAME_POINTER : ORIGIN_UNKNOWN;
}

/* It knows the expressions of ordinary frames, of realigned ones, and of signals. */
static struct recipe recipe_of(const Dwarf_Op *operations, size_t count, bool is_location)
{
    enum origin origin = ORIGIN_UNKNOWN;
    uint64_t offset = 0;
    bool stored = is_location;
    for (size_t i = 0; i < count; i++) {
        const Dwarf_Op *operation = &operations[i];
        bool last = i + 1 == count;
        if (operation->atom == DW_OP_call_frame_cfa) {
            origin = ORIGIN_BASE;
        } else if (operation->atom == DW_OP_bregx) {
            origin = origin_of_register((int64_t)operation->number);
            offset = operation->number2;
        } else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31) {
            origin = origin_of_register(operation->atom - DW_OP_breg0);
            offset = operation->number;
        } else if (operation->atom == DW_OP_plus_uconst) {
            offset += operation->number;
        } else if (last && operation->atom == (is_location ? DW_OP_stack_value : DW_OP_deref)) {
            stored = !is_location;
        } else {
            return (struct recipe){0};
        }
    }
    bool fits = (int64_t)offset == (int32_t)offset;
    return (struct recipe){(int32_t)offset, (uint8_t)(fits ? origin : ORIGIN_UNKNOWN), stored};
}

static struct recipe recipe_of_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (number < 0 || dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return (struct recipe){0};
    if (count == 0)
        return (struct recipe){.origin = operations ? ORIGIN_UNDEFINED : ORIGIN_UNCHANGED};
    return recipe_of(operations, count, true);
}

struct frame_rule frame_rule_at(Dwarf_CFI *frames, uint64_t address)
{
    struct frame_rule rule = {0};
    Dwarf_Frame *frame;
    if (!frames || dwarf_cfi_addrframe(frames, address, &frame) != 0)
        return rule;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0)
        rule.base = recipe_of(operations, count, false);
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.of_signal);
    rule.return_address = recipe_of_register(frame, return_register);
    rule.frame_pointer = recipe_of_register(frame, DWARF_FRAME);
    free(frame);
    return rule;
}

struct frame frame_of_sample(const struct stack_sample *sample)
{
    const uint64_t *registers = sample->registers;
    int link_place = LINK_PLACE;
    return (struct frame){registers[COUNTER_PLACE], registers[STACK_PLACE], registers[FRAME_PLACE],
                          link_place < 0 ? 0 : registers[link_place], .innermost = true};
}

/* In these, 0 stands for unknown. */
static uint64_t place_of(struct recipe recipe, const struct frame *frame, uint64_t base)
{
    uint64_t origin = recipe.origin == ORIGIN_BASE ? base : 0;
    if (recipe.origin == ORIGIN_STACK_POINTER)
        origin = frame->stack_pointer;
    if (recipe.origin == ORIGIN_FRAME_POINTER)
        origin = frame->frame_pointer;
    return origin ? origin + (uint64_t)(int64_t)recipe.offset : 0;
}

static uint64_t value_of(struct recipe recipe, const struct frame *frame, uint64_t base,
                         const struct stack_sample *sample)
{
    uint64_t place = place_of(recipe, frame, base);
    if (!recipe.stored || !place)
        return place;
    uint64_t offset = place - sample->registers[STACK_PLACE];
    uint64_t value = 0;
    if (offset < sample->stack_size && sample->stack_size - offset >= sizeof value)
        memcpy(&value, sample->stack + offset, sizeof value);
    return value;
}

/* After an epilogue has popped the register, compilers' tables still point at its old slot. */
static bool keeps_frame_pointer(const struct frame *frame, struct recipe recipe, uint64_t base)
{
    bool popped = frame->innermost && recipe.origin == ORIGIN_BASE && recipe.stored &&
                  place_of(recipe, frame, base) < frame->stack_pointer;
    return popped || recipe.origin == ORIGIN_UNCHANGED;
}

enum unwound frame_unwind(struct frame *frame, const struct frame_rule *rule,
                          const struct stack_sample *sample)
{
    if (rule->return_address.origin == ORIGIN_UNDEFINED)
        return UNWOUND_ALL;
    uint64_t base = value_of(rule->base, frame, 0, sample);
    uint64_t address = rule->return_address.origin == ORIGIN_UNCHANGED
                           ? frame->link
                           : value_of(rule->return_address, frame, base, sample);
    if (!address || base < frame->stack_pointer + !frame->innermost)
        return UNWOUND_LOST;
    *frame = (struct frame){
        /* What follows a call may belong to the next function. A signal returns to the same. */
        .address = (address & CODE_ADDRESS_BITS) - !rule->of_signal,
        .stack_pointer = base,
        .frame_pointer = keeps_frame_pointer(frame, rule->frame_pointer, base)
                             ? frame->frame_pointer
                             : value_of(rule->frame_pointer, frame, base, sample),
    };
    return UNWOUND_CALLER;
}
