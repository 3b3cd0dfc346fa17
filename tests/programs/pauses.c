/* pauses ROUNDS SECONDS: in each round, computes that long while measured, and then while paused.
 * pauses: computes in first(), second() and third(), and after each awaits a file of that name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>

#include "work.h"

#define PHASE(name)                           \
    DISTINCT static void name(double seconds) \
    {                                         \
        BURN(seconds);                        \
    }
PHASE(shown)
PHASE(hidden)
PHASE(first)
PHASE(second)
PHASE(third)

static void run_until_told(const char *name, void (*phase)(double seconds))
{
    phase(0.1);
    printf("%s is over\n", name);
    fflush(stdout);
    while (access(name, F_OK) < 0)
        usleep(5000);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        run_until_told("first", first);
        run_until_told("second", second);
        run_until_told("third", third);
        return 0;
    }
    void (*set_paused)(bool) = (void (*)(bool))dlsym(RTLD_DEFAULT, "sonde_probe_set_paused");
    REQUIRE(set_paused);
    double seconds = strtod(argv[2], NULL);
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        set_paused(false);
        TIMED(shown, seconds);
        set_paused(true);
        double start = clock_seconds(CLOCK_MONOTONIC);
        hidden(seconds);
        tell_clock("paused", clock_seconds(CLOCK_MONOTONIC) - start);
    }
    set_paused(false);
    return 0;
}
