#include "runtime/core/next.h"

#include <stdatomic.h>

#define NEXT_NAME(name) #name,
static const char *const names[] = {NEXT_FUNCTIONS(NEXT_NAME)};
static void *_Atomic addresses[NEXT_COUNT];

void *next_function(enum next_function function)
{
    if (!addresses[function])
        addresses[function] = dlsym(RTLD_NEXT, names[function]);
    return addresses[function];
}

void next_find_all(void)
{
    for (int function = 0; function < NEXT_COUNT; function++)
        next_function(function);
}
