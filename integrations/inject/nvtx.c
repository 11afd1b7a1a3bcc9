/* NVTX's ranges and marks. Every shared object that uses NVTX asks for the handlers by itself. */
#include <dlfcn.h>
#include <string.h>

#include "base/array.h"
#include "messenger.h"
#include "nvtx_names.h"

typedef int initializer(nvtx_table_getter get_table);
initializer InitializeInjectionNvtx2;

static uint32_t key_of(const struct registered *domain)
{
    return domain ? domain->key : KEY_NVTX;
}

static void send_named(uint32_t task, enum guest_act act, const struct registered *domain,
                       const struct nvtx_attributes *attributes)
{
    char name[NVTX_NAME_SIZE];
    if (attributes && attributes->size >= sizeof *attributes)
        nvtx_name(name, domain, attributes->message_type, attributes->message);
    else
        nvtx_name(name, domain, NVTX_IS_TEXT, NULL);
    if (act == GUEST_PUSH)
        nvtx_cut_serial_numbers(name);
    messenger_send(task, act, task ? KEY_NVTX : key_of(domain), name);
}

static void domain_mark(const struct registered *domain, const struct nvtx_attributes *attributes)
{
    send_named(0, GUEST_MARK, domain, attributes);
}

/* Such ranges overlap freely and may end on another thread, so each is a task. */
static uint64_t domain_start(const struct registered *domain,
                             const struct nvtx_attributes *attributes)
{
    uint32_t task = messenger_new_task();
    send_named(task, GUEST_PUSH, domain, attributes);
    return task;
}

static void domain_end(const struct registered *domain, uint64_t task)
{
    (void)domain;
    if (task >= FIRST_TASK && task <= UINT32_MAX)
        messenger_send((uint32_t)task, GUEST_POP, KEY_NVTX, "");
}

/* Both return what they do without a tool, so that the program runs as it does alone. */
static int domain_push(const struct registered *domain, const struct nvtx_attributes *attributes)
{
    send_named(0, GUEST_PUSH, domain, attributes);
    return NVTX_UNTRACKED;
}

static int domain_pop(const struct registered *domain)
{
    messenger_send(0, GUEST_POP, key_of(domain), "");
    return NVTX_UNTRACKED;
}

static const struct registered *create_text(const char *name)
{
    return name ? nvtx_register(NVTX_IS_TEXT, name) : NULL;
}

static const struct registered *create_wide(const wchar_t *name)
{
    return name ? nvtx_register(NVTX_IS_WIDE, name) : NULL;
}

static const struct registered *register_text(const struct registered *domain, const char *text)
{
    (void)domain;
    return create_text(text);
}

static const struct registered *register_wide(const struct registered *domain, const wchar_t *text)
{
    (void)domain;
    return create_wide(text);
}

#define ATTRIBUTES(type, text)                                                                     \
    (&(struct nvtx_attributes){                                                                    \
        .size = sizeof(struct nvtx_attributes), .message_type = (type), .message = (text)})

static void mark(const struct nvtx_attributes *attributes)
{
    domain_mark(NULL, attributes);
}

static void mark_text(const char *text)
{
    mark(ATTRIBUTES(NVTX_IS_TEXT, text));
}

static void mark_wide(const wchar_t *text)
{
    mark(ATTRIBUTES(NVTX_IS_WIDE, text));
}

static uint64_t start(const struct nvtx_attributes *attributes)
{
    return domain_start(NULL, attributes);
}

static uint64_t start_text(const char *text)
{
    return start(ATTRIBUTES(NVTX_IS_TEXT, text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start(ATTRIBUTES(NVTX_IS_WIDE, text));
}

static void end(uint64_t task)
{
    domain_end(NULL, task);
}

static int push(const struct nvtx_attributes *attributes)
{
    return domain_push(NULL, attributes);
}

static int push_text(const char *text)
{
    return push(ATTRIBUTES(NVTX_IS_TEXT, text));
}

static int push_wide(const wchar_t *text)
{
    return push(ATTRIBUTES(NVTX_IS_WIDE, text));
}

static int pop(void)
{
    return domain_pop(NULL);
}

static const nvtx_function core_handlers[] = {
    [NVTX_MARK] = (nvtx_function)mark,
    [NVTX_MARK_TEXT] = (nvtx_function)mark_text,
    [NVTX_MARK_WIDE] = (nvtx_function)mark_wide,
    [NVTX_START] = (nvtx_function)start,
    [NVTX_START_TEXT] = (nvtx_function)start_text,
    [NVTX_START_WIDE] = (nvtx_function)start_wide,
    [NVTX_END] = (nvtx_function)end,
    [NVTX_PUSH] = (nvtx_function)push,
    [NVTX_PUSH_TEXT] = (nvtx_function)push_text,
    [NVTX_PUSH_WIDE] = (nvtx_function)push_wide,
    [NVTX_POP] = (nvtx_function)pop,
};

static const nvtx_function domain_handlers[] = {
    [NVTX_DOMAIN_MARK] = (nvtx_function)domain_mark,
    [NVTX_DOMAIN_START] = (nvtx_function)domain_start,
    [NVTX_DOMAIN_END] = (nvtx_function)domain_end,
    [NVTX_DOMAIN_PUSH] = (nvtx_function)domain_push,
    [NVTX_DOMAIN_POP] = (nvtx_function)domain_pop,
    [NVTX_REGISTER_TEXT] = (nvtx_function)register_text,
    [NVTX_REGISTER_WIDE] = (nvtx_function)register_wide,
    [NVTX_CREATE_TEXT] = (nvtx_function)create_text,
    [NVTX_CREATE_WIDE] = (nvtx_function)create_wide,
};

static bool install(const struct nvtx_callbacks *callbacks, enum nvtx_module module,
                    const nvtx_function *handlers, size_t count)
{
    nvtx_function **table = NULL;
    unsigned last = 0;
    if (!callbacks->table_of(module, &table, &last) || !table)
        return false;
    for (size_t i = 0; i < count && i <= last; i++) {
        if (handlers[i] && table[i])
            *table[i] = handlers[i];
    }
    return true;
}

/* Returns 0 to decline. */
int InitializeInjectionNvtx2(nvtx_table_getter get_table)
{
    bool heard = messenger_start(GUEST_NVTX);
    /* NVTX looks for a tool that is in the process already only if the variable names none. */
    void *address = dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
    if (address) {
        initializer *other;
        memcpy(&other, &address, sizeof other);
        if (heard)
            messenger_note("NVTX ranges are not recorded: the program has another NVTX tool");
        return other(get_table);
    }
    const struct nvtx_callbacks *callbacks = get_table(NVTX_TABLE_CALLBACKS);
    if (!heard || !callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    install(callbacks, NVTX_MODULE_DOMAINS, domain_handlers, ARRAY_LENGTH(domain_handlers));
    return install(callbacks, NVTX_MODULE_CORE, core_handlers, ARRAY_LENGTH(core_handlers));
}
