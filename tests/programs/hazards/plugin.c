/* A library whose working function is named at compile time, and which has thread-local data. */
#include "../work.h"

#ifndef PLUGIN_WORK
#define PLUGIN_WORK plugin_work
#endif

void plugin_run(double seconds);
int plugin_touch(void);

/* Too large for the static block, so that the loader allocates it at each thread's first touch. */
static __thread volatile char touches[16384];

DISTINCT static void PLUGIN_WORK(double seconds)
{
    BURN(seconds);
}

DISTINCT void plugin_run(double seconds)
{
    PLUGIN_WORK(seconds);
}

int plugin_touch(void)
{
    return ++touches[0];
}
