#include "profiler/stacks.h"

#include <string.h>

#include "base/text.h"

#define GONE_FILES_NOTED 5
#define FIBONACCI_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static uint32_t stand_in(struct stacks *stacks, enum stand_in which)
{
    static const char *const names[] = {
        [STAND_IN_CALLERS] = UNKNOWN_CALLERS,    [STAND_IN_KERNEL] = "[kernel]",
        [STAND_IN_UNKNOWN] = "[unknown]",        [STAND_IN_GENERATED] = "[generated code]",
        [STAND_IN_OTHERS] = "[other functions]",
    };
    if (!stacks->stand_ins[which])
        stacks->stand_ins[which] = journal_add_function(stacks->journal, names[which], "", 0, "");
    return stacks->stand_ins[which];
}

static uint32_t add_unnamed(struct stacks *stacks, const struct binary *binary)
{
    if (binary->state == BINARY_GONE && stacks->gone_files++ < GONE_FILES_NOTED)
        journal_add_note(stacks->journal,
                         "the functions of %s have no names: it was replaced or deleted during "
                         "the run, or cannot be read",
                         binary->path);
    const char *slash = strrchr(binary->path, '/');
    char name[FUNCTION_TEXT_MAX];
    text_set(name, sizeof name, slash ? "[%s]" : "%s", slash ? slash + 1 : binary->path);
    return journal_add_function(stacks->journal, name, binary->path, 0, "");
}

static uint32_t function_of(struct stacks *stacks, struct binary *binary,
                            struct code_symbol *symbol)
{
    if (binary->state == BINARY_NO_FILE)
        return stand_in(stacks, STAND_IN_GENERATED);
    uint32_t *number = symbol ? &symbol->number : &binary->unnamed_number;
    if (*number)
        return *number;
    if (stacks->journal->function_count >= JOURNAL_FUNCTIONS_MAX)
        return stand_in(stacks, STAND_IN_OTHERS);
    if (!symbol)
        return *number = add_unnamed(stacks, binary);
    char name[FUNCTION_TEXT_MAX];
    demangle(&stacks->demangler, symbol->name, name, sizeof name);
    /* With one address, a file's sections of stubs are one function in the report. */
    uint64_t address = strcmp(name, STUBS_NAME) == 0 ? 0 : symbol->address;
    return *number =
               journal_add_function(stacks->journal, name, binary->path, address, symbol->file);
}

/* NULL if the process has no code there. It lasts until the next call. */
static const struct site *site_at(struct stacks *stacks, const struct process *process,
                                  uint64_t address)
{
    const struct code_range *range = process_range(process, address);
    if (!range)
        return NULL;
    struct binary *binary = range->binary;
    uint64_t offset = address - range->start + range->offset;
    uint64_t hash = (offset + (uintptr_t)binary) * FIBONACCI_MULTIPLIER;
    struct site *site = &stacks->sites[hash >> (64 - SITES_BITS)];
    if (site->binary == binary && site->offset == offset)
        return site;
    binary_read(binary, process->number);
    bool placed = binary_address(binary, offset, &address);
    *site = (struct site){
        binary,
        offset,
        function_of(stacks, binary, placed ? symbols_find(&binary->symbols, address) : NULL),
        frame_rule_at(placed ? binary->frames : NULL, address),
    };
    return site;
}

/* The running function comes first. Returns how many there are. */
static size_t list_functions(struct stacks *stacks, const struct process *process,
                             const struct stack_sample *sample, uint32_t *functions)
{
    size_t count = 0;
    struct frame frame = sample->registers ? frame_of_sample(sample) : (struct frame){0};
    if (sample->in_kernel)
        functions[count++] = stand_in(stacks, STAND_IN_KERNEL);
    else
        frame.address = sample->address;
    enum unwound unwound = UNWOUND_CALLER;
    while (unwound == UNWOUND_CALLER && count < STACK_DEPTH_MAX - 1) {
        const struct site *site = site_at(stacks, process, frame.address);
        if (!site)
            break;
        functions[count++] = site->function;
        unwound = sample->registers ? frame_unwind(&frame, &site->rule, sample) : UNWOUND_LOST;
    }
    if (count == 0)
        functions[count++] = stand_in(stacks, STAND_IN_UNKNOWN);
    if (unwound != UNWOUND_ALL)
        functions[count++] = stand_in(stacks, STAND_IN_CALLERS);
    return count;
}

/* There is at most one such stack for each function, so they need no limit of their own. */
static uint32_t without_callers(struct stacks *stacks, uint32_t function)
{
    if (!stacks->full)
        journal_add_note(stacks->journal,
                         "past the first %d call paths, samples keep their function and lose its "
                         "callers",
                         JOURNAL_STACKS_MAX);
    stacks->full = true;
    uint32_t root =
        journal_find_stack(stacks->journal, 0, stand_in(stacks, STAND_IN_CALLERS), UINT32_MAX);
    return journal_find_stack(stacks->journal, root, function, UINT32_MAX);
}

uint32_t stacks_identify(struct stacks *stacks, const struct process *process,
                         const struct stack_sample *sample)
{
    uint32_t functions[STACK_DEPTH_MAX];
    uint32_t stack = 0;
    for (size_t i = list_functions(stacks, process, sample, functions); i-- > 0;) {
        stack = journal_find_stack(stacks->journal, stack, functions[i], JOURNAL_STACKS_MAX);
        if (!stack)
            return without_callers(stacks, functions[0]);
    }
    return stack;
}
