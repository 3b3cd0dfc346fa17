/* The definitions that come after the probe's: the C library's, or a sanitizer's. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "runtime/probes/sync/calls.h"

#define SYNC_FUNCTION_ID(name, ...) SYNC_FUNCTION_##name,
enum sync_function {
    SYNC_FUNCTIONS(SYNC_FUNCTION_ID) SYNC_FUNCTION_COUNT
};

extern void *_Atomic sync_next_functions[SYNC_FUNCTION_COUNT] __attribute__((visibility("hidden")));

/* For libraries that start before ours, as allocators do. */
__attribute__((cold)) void *sync_find_next(enum sync_function function);

static inline void *sync_next(enum sync_function function)
{
    void *found = atomic_load_explicit(&sync_next_functions[function], memory_order_relaxed);
    return __builtin_expect(found != NULL, 1) ? found : sync_find_next(function);
}

#define SYNC_NEXT(name) ((__typeof__(&(name)))sync_next(SYNC_FUNCTION_##name))

/* As the program spells it. */
const char *sync_function_name(enum sync_function function);
