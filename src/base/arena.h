/* Many allocations with one lifetime. A zeroed arena is empty; nothing in it ever moves. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left_bytes;
};

void arena_deinit(struct arena *arena);

/* Zeroed memory for `count` items, aligned for any type. */
void *arena_alloc(struct arena *arena, size_t count, size_t item_size);

/* A copy with a NUL after it, so that it serves for text too. */
void *arena_copy(struct arena *arena, const void *data, size_t size_bytes);
char *arena_text(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
