#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(3, 0)
static void fill(struct error *error, enum error_kind kind, const char *format, va_list arguments)
{
    int saved_errno = errno;
    struct error filled = {.kind = kind};
    vsnprintf(filled.text, sizeof filled.text, format, arguments);
    *error = filled;
    errno = saved_errno;
}

int error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, ERROR_FAILURE, format, arguments);
    va_end(arguments);
    return -1;
}

int error_set_kind(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, format, arguments);
    va_end(arguments);
    return -1;
}
