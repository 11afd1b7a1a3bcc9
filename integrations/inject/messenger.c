#include "messenger.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/text.h"
#include "region/outlet.h"

#define CHECKSUM_FORMAT "...%08" PRIx32
#define CHECKSUM_LENGTH 11

static struct pool *pool;
static pthread_key_t exit_key;
static bool has_exit_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Not initial-exec: large programs use up the room that the loader keeps for that. */
static _Thread_local struct outlet own_outlet;

void messenger_lock(void)
{
    pthread_mutex_lock(&lock);
}

void messenger_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void on_thread_exit(void *outlet)
{
    outlet_close(outlet);
}

/* The block is still the parent's. */
static void on_fork_in_child(void)
{
    own_outlet = (struct outlet){0};
    messenger_unlock();
}

static void attach(void)
{
    int code = errno;
    const char *address = text_from_environment(POOL_VARIABLE);
    struct pool *found = address ? pool_attach(address, &(struct error){0}) : NULL;
    if (found && found->guest_version == GUEST_VERSION &&
        pthread_atfork(messenger_lock, messenger_unlock, on_fork_in_child) == 0) {
        has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
        pool = found;
    }
    errno = code;
}

bool messenger_start(enum guest_kind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    if (pool)
        atomic_fetch_or(&pool->guests_heard, kind);
    return pool != NULL;
}

static struct outlet *thread_outlet(void)
{
    struct outlet *outlet = &own_outlet;
    if (!outlet->pool) {
        outlet->pool = pool;
        outlet->of_guest = true;
        if (has_exit_key)
            pthread_setspecific(exit_key, outlet);
    }
    return outlet;
}

/* Templates make long names that differ only near their end, so a cut one gets a checksum. */
static size_t copy_text(char *copy, const char *text)
{
    size_t length = strlen(text);
    size_t kept = length <= GUEST_TEXT_MAX ? length : GUEST_TEXT_MAX - CHECKSUM_LENGTH;
    while (kept > GUEST_TEXT_MAX / 2 && (text[kept] & 0xc0) == 0x80)
        kept--;
    memcpy(copy, text, kept);
    if (kept == length)
        return length;
    snprintf(copy + kept, CHECKSUM_LENGTH + 1, CHECKSUM_FORMAT,
             checksum_of((const uint8_t *)text, length));
    return kept + CHECKSUM_LENGTH;
}

static void send_message(uint32_t task, char *message, size_t head_size, const char *text)
{
    size_t length = head_size + copy_text(message + head_size, text);
    struct outlet *outlet = thread_outlet();
    if (outlet_has_room(outlet, length))
        outlet_append(outlet, task, EVENT_MARK, 0, message, length);
}

void messenger_send(uint32_t task, enum guest_act act, uint32_t key, const char *text)
{
    char message[EVENT_TEXT_MAX + 1];
    memcpy(message, &(struct guest_head){act, key}, sizeof(struct guest_head));
    send_message(task, message, sizeof(struct guest_head), text);
}

void messenger_send_kernel(const struct guest_kernel *kernel, const char *name)
{
    char message[EVENT_TEXT_MAX + 1];
    struct guest_head head = {GUEST_KERNEL};
    memcpy(message, &head, sizeof head);
    memcpy(message + sizeof head, kernel, sizeof *kernel);
    send_message(0, message, sizeof head + sizeof *kernel, name);
}

void messenger_note(const char *format, ...)
{
    char text[GUEST_TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    messenger_send(0, GUEST_NOTE, 0, text);
}

void messenger_drop(uint64_t count)
{
    atomic_fetch_add(&pool->dropped, count);
}

uint32_t messenger_new_task(void)
{
    return outlet_new_task(thread_outlet());
}
