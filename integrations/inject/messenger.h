/* The guest's way to the recorder. Nothing here blocks on it, prints, or changes errno. */
#pragma once

#include "region/guest.h"

/* Whether a recorder listens. The rest may be called only after it has returned true. */
bool messenger_start(enum guest_kind kind);

/* `task` is 0 for the calling thread. */
void messenger_send(uint32_t task, enum guest_act act, uint32_t key, const char *text);
void messenger_send_kernel(const struct guest_kernel *kernel, const char *name);
void messenger_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Counts events that were lost before they came here. */
void messenger_drop(uint64_t count);

uint32_t messenger_new_task(void);

/* For the guest's tables. No fork happens while it is held. */
void messenger_lock(void);
void messenger_unlock(void);
