/*
 * Does what its arguments say, in order, with NVIDIA's NVTX:
 *   push=NAME, pop, mark=TEXT      start=NAME, end=N (the Nth started, from 0)
 *   domain=NAME (for later calls, and empty for none)     every-form, nulls, names=N
 *   +NAME, -NAME (joules' own regions)                    sleep=MS, plugin=FILE
 *   loop=N [ ... ], thread [ ... ], fork [ ... ] (both are waited for)
 */
#include <dlfcn.h>
#include <joules.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static nvtxDomainHandle_t domain;
static nvtxRangeId_t started[16];
static size_t started_count;

static const char *value_of(const char *word, const char *key)
{
    return strncmp(word, key, strlen(key)) == 0 ? word + strlen(key) : NULL;
}

static const nvtxEventAttributes_t *saying(nvtxMessageType_t type, nvtxMessageValue_t message)
{
    static nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = type;
    attributes.message = message;
    return &attributes;
}

static const nvtxEventAttributes_t *ascii(const char *text)
{
    return saying(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = text});
}

static const nvtxEventAttributes_t *wide(const wchar_t *text)
{
    return saying(NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){.unicode = text});
}

static const nvtxEventAttributes_t *registered(nvtxStringHandle_t handle)
{
    return saying(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){.registered = handle});
}

static void use_every_form(void)
{
    nvtxDomainHandle_t other = nvtxDomainCreateW(L"δ");
    char spoilt[] = "registered";
    nvtxStringHandle_t handle = nvtxDomainRegisterStringA(NULL, spoilt);
    spoilt[0] = '!';
    nvtxRangePushW(L"push é€😀");
    nvtxRangePushEx(registered(handle));
    nvtxDomainRangePushEx(other, registered(nvtxDomainRegisterStringW(other, L"registered ü")));
    nvtxDomainRangePop(other);
    nvtxDomainRangePop(NULL);
    nvtxRangePop();
    nvtxRangeEnd(nvtxRangeStartW(L"start wide"));
    nvtxRangeEnd(nvtxRangeStartEx(wide(L"start ex")));
    nvtxDomainRangeEnd(other, nvtxDomainRangeStartEx(other, ascii("start")));
    nvtxMarkW(L"mark wide");
    nvtxMarkEx(ascii("mark ex"));
    nvtxDomainMarkEx(other, wide(L"mark"));
    nvtxDomainDestroy(other);
}

static void pass_nulls(void)
{
    nvtxRangePushA(NULL);
    nvtxRangePop();
    nvtxRangePushEx(NULL);
    nvtxRangePop();
    nvtxRangePushEx(saying(NVTX_MESSAGE_UNKNOWN, (nvtxMessageValue_t){.ascii = "unused"}));
    nvtxRangePop();
    nvtxRangeEnd(0);
    nvtxRangeEnd(UINT32_MAX);
}

static void use_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

static void use_plugin(const char *file)
{
    void *plugin = dlopen(file, RTLD_NOW);
    void (*function)(void) = plugin ? dlsym(plugin, "act") : NULL;
    if (!function)
        abort();
    function();
    dlclose(plugin);
}

static void do_word(const char *word)
{
    const char *value;
    if ((value = value_of(word, "push=")))
        domain ? nvtxDomainRangePushEx(domain, ascii(value)) : nvtxRangePushA(value);
    else if (strcmp(word, "pop") == 0)
        domain ? nvtxDomainRangePop(domain) : nvtxRangePop();
    else if ((value = value_of(word, "mark=")))
        nvtxMarkA(value);
    else if ((value = value_of(word, "start=")))
        started[started_count++ % 16] = nvtxRangeStartA(value);
    else if ((value = value_of(word, "end=")))
        nvtxRangeEnd(started[strtoul(value, NULL, 10) % 16]);
    else if ((value = value_of(word, "domain=")))
        domain = *value ? nvtxDomainCreateA(value) : NULL;
    else if (strcmp(word, "every-form") == 0)
        use_every_form();
    else if (strcmp(word, "nulls") == 0)
        pass_nulls();
    else if ((value = value_of(word, "names=")))
        use_names(strtol(value, NULL, 10));
    else if (*word == '+' || *word == '-')
        (*word == '+' ? joules_begin : joules_end)(word + 1);
    else if ((value = value_of(word, "sleep=")))
        usleep(1000 * (unsigned)strtoul(value, NULL, 10));
    else if ((value = value_of(word, "plugin=")))
        use_plugin(value);
    else
        abort();
}

static char **closing_bracket(char **word)
{
    for (int depth = 1; depth > 0; depth += (**word == '[') - (**word == ']'))
        word++;
    return word;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the brackets. */
static void *act(void *words)
{
    for (char **word = words; *word && **word != ']'; word++) {
        if (!word[1] || *word[1] != '[') {
            do_word(*word);
            continue;
        }
        const char *count = value_of(*word, "loop=");
        for (long i = count ? strtol(count, NULL, 10) : 0; i > 0; i--)
            act(word + 2);
        pthread_t thread;
        if (strcmp(*word, "thread") == 0 && pthread_create(&thread, NULL, act, word + 2) == 0)
            pthread_join(thread, NULL);
        if (strcmp(*word, "fork") == 0 && fork() == 0)
            _exit(act(word + 2) != NULL);
        wait(NULL);
        word = closing_bracket(word + 1);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    (void)count;
    act(arguments + 1);
    return 0;
}
