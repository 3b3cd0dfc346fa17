/* Private copies of the string functions that the signal handler uses. Sanitizers replace the C
 * library's, and would report what our threads share without locks as the program's data races. */
#include <string.h>

/* Otherwise the compiler turns each loop back into a call of the function. */
#ifdef __clang__
#define AS_WRITTEN __attribute__((no_builtin, used))
#else
#define AS_WRITTEN __attribute__((optimize("no-tree-loop-distribute-patterns"), used))
#endif

AS_WRITTEN void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    char *out = to;
    const char *in = from;
    for (; size >= sizeof(long); size -= sizeof(long), out += sizeof(long), in += sizeof(long))
        __builtin_memcpy(out, in, sizeof(long));
    while (size--)
        *out++ = *in++;
    return to;
}

AS_WRITTEN void *memset(void *to, int byte, size_t size)
{
    for (char *out = to; size--;)
        *out++ = (char)byte;
    return to;
}

AS_WRITTEN int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *first = left, *second = right; size--; first++, second++) {
        if (*first != *second)
            return *first - *second;
    }
    return 0;
}

AS_WRITTEN void *memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *next = bytes; size--; next++) {
        if (*next == (unsigned char)byte)
            return (void *)next;
    }
    return NULL;
}

AS_WRITTEN size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
