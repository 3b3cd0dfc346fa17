/* Known shares of time along known call paths, in two threads and two phases. `scale` multiplies
 * the time of the function `heavy` alone. */
#include <pthread.h>

#include "work.h"

static volatile long sink;

__attribute__((always_inline)) static inline void inlined(void)
{
    BURN(0.1);
}

DISTINCT static void host(void)
{
    inlined();
}

DISTINCT static void heavy(double seconds)
{
    sink = 1;
    BURN(seconds); /* the hot line */
    sink = 2;
} /* the end of heavy */

DISTINCT static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        BURN(0.1);
}

DISTINCT static void *late_work(void *unused)
{
    pthread_setname_np(pthread_self(), "late");
    BURN(0.1);
    return unused;
}

int main(int count, char **words)
{
    double scale = count > 1 ? strtod(words[1], NULL) : 1;
    heavy(0.3 * scale);
    host();
    descend(2000);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, late_work, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    return 0;
}
