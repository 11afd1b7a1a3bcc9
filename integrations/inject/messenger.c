#include "messenger.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/text.h"
#include "region/outlet.h"

#define CHECKSUM_FORMAT "...%08" PRIx32
#define CHECKSUM_LENGTH 11

static struct pool *pool;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * Not _Thread_local. Large programs use up the room that the loader keeps for the static kind, and
 * LeakSanitizer can take the dynamic kind's bounds from the wrong place, and crash the program.
 */
static pthread_key_t outlet_key;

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
    free(outlet);
}

/* The block is still the parent's. */
static void on_fork_in_child(void)
{
    free(pthread_getspecific(outlet_key));
    pthread_setspecific(outlet_key, NULL);
    messenger_unlock();
}

static void attach(void)
{
    int code = errno;
    const char *address = text_from_environment(POOL_VARIABLE);
    struct pool *found = address ? pool_attach(address, &(struct error){0}) : NULL;
    if (found && found->guest_version == GUEST_VERSION &&
        pthread_key_create(&outlet_key, on_thread_exit) == 0 &&
        pthread_atfork(messenger_lock, messenger_unlock, on_fork_in_child) == 0)
        pool = found;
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

/* NULL if memory ran out. */
static struct outlet *thread_outlet(void)
{
    struct outlet *outlet = pthread_getspecific(outlet_key);
    if (outlet)
        return outlet;
    int code = errno;
    outlet = malloc(sizeof *outlet);
    if (outlet && pthread_setspecific(outlet_key, outlet) == 0)
        *outlet = (struct outlet){.pool = pool, .of_guest = true};
    else
        free(outlet);
    errno = code;
    return pthread_getspecific(outlet_key);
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
    if (!outlet)
        messenger_drop(1);
    else if (outlet_has_room(outlet, length))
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
    return outlet_new_task(&(struct outlet){.pool = pool});
}
