/* A function that can fail returns -1 (or NULL) and leaves one line in the caller's `struct error`:
 * what failed, on what, and what to do. The command line adds "sonde: " and prints it. */
#pragma once

#include "base/macros.h"

enum error_kind {
    ERROR_FAILURE,
    ERROR_USAGE,          /* the user asked for something that makes no sense */
    ERROR_NOT_EXECUTABLE, /* the user's program exists but cannot be run */
    ERROR_NOT_FOUND,      /* the user's program does not exist */
};

struct error {
    enum error_kind kind;
    char text[1024];
};

/* Both return -1 and keep errno, so "%m" works. An argument may be `error->text` itself. */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
int error_set_kind(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

#define error_usage(error, ...) error_set_kind(error, ERROR_USAGE, __VA_ARGS__)
