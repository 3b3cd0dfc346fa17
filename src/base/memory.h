/* Heap allocation that never returns NULL. Running out of memory ends the process with a message;
 * what was already collected is on disk by then. Not for code inside the user's program. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

/* Zeroed memory for `count` items. Release it with free(). */
void *memory_alloc(size_t count, size_t item_size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t item_size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Frees the pointer that `variable` points to. */
void memory_release(void *variable);
#define AUTO_FREE CLEANUP(memory_release)
