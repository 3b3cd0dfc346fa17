#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    BLOCK_BYTES = 32 * 1024
};

struct arena_block {
    struct arena_block *previous;
    alignas(max_align_t) char data[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

static char *add_block(struct arena *arena, size_t size_bytes)
{
    struct arena_block *block = memory_alloc(1, sizeof *block + size_bytes);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
    size_t size_bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &size_bytes) || size_bytes > PTRDIFF_MAX)
        size_bytes = PTRDIFF_MAX; /* fails as any impossible request does */
    size_bytes = roundup(MAX(size_bytes, 1), alignof(max_align_t));
    if (size_bytes > BLOCK_BYTES / 4)
        return add_block(arena, size_bytes);
    if (size_bytes > arena->left_bytes) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->left_bytes = BLOCK_BYTES;
    }
    void *result = arena->next;
    arena->next += size_bytes;
    arena->left_bytes -= size_bytes;
    return result;
}

void *arena_copy(struct arena *arena, const void *data, size_t size_bytes)
{
    void *copy = arena_alloc(arena, 1, size_bytes + 1);
    if (size_bytes)
        memcpy(copy, data, size_bytes);
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size_bytes = (size_t)MAX(length, 0) + 1;
    char *text = arena_alloc(arena, 1, size_bytes);
    va_start(arguments, format);
    vsnprintf(text, size_bytes, format, arguments);
    va_end(arguments);
    return text;
}
