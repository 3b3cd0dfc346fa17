/* A library that starts a thread from its constructor, as OpenBLAS does. The loader runs that
 * before the constructors of preloaded libraries. */
#include <pthread.h>

#include "../work.h"

static pthread_t thread;

DISTINCT static void early_work(double seconds)
{
    BURN(seconds);
}

static void *run(void *unused)
{
    TIMED(early_work, 0.12);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    REQUIRE(pthread_create(&thread, NULL, run, NULL) == 0);
}

__attribute__((destructor)) static void join(void)
{
    pthread_join(thread, NULL);
}
