/* Language conveniences that C11 lacks. */
#pragma once

#include <sys/param.h> /* roundup and powerof2 */

/* Unlike the C library's, these evaluate each argument once. */
#undef MIN
#undef MAX
#define MIN(left, right) CHOOSE(left, <, right, __COUNTER__)
#define MAX(left, right) CHOOSE(left, >, right, __COUNTER__)
#define CHOOSE(left, order, right, unique) CHOOSE_AS(left, order, right, unique)
#define CHOOSE_AS(left, order, right, unique)                                            \
    ({                                                                                   \
        __typeof__((left) + (right)) first_##unique = (left), second_##unique = (right); \
        first_##unique order second_##unique ? first_##unique : second_##unique;         \
    })

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Calls `function(&variable)` when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
