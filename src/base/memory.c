#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *require(void *block)
{
    if (!block) {
        fputs("sonde: out of memory. Run this command where it can have more.\n", stderr);
        abort();
    }
    return block;
}

void *memory_alloc(size_t count, size_t item_size)
{
    return require(calloc(MAX(count, 1), MAX(item_size, 1)));
}

void *memory_resize(void *block, size_t count, size_t item_size)
{
    return require(reallocarray(block, MAX(count, 1), MAX(item_size, 1)));
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return require(length < 0 ? NULL : text);
}

void memory_release(void *variable)
{
    free(*(void **)variable);
}
