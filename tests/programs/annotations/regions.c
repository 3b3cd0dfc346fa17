/* One use of sonde.h for each scenario, which the first argument names. */
#include <pthread.h>
#include <signal.h>
#include <sonde.h>

#include "work.h"

DISTINCT static void compute(void)
{
    BURN(0.1);
}

static void nested(void)
{
    compute();
    double start = clock_seconds(CLOCK_MONOTONIC);
    sonde_region_begin("outer");
    compute();
    sonde_region_begin("inner");
    compute();
    sonde_mark("checkpoint");
    sonde_region_end(NULL);
    usleep(100000);
    sonde_region_end("outer");
    tell_clock("outer", clock_seconds(CLOCK_MONOTONIC) - start);
}

static void team(void)
{
    sonde_region_begin("outer");
#pragma omp parallel num_threads(2)
    compute();
    sonde_region_end("outer");
}

static void recursive(void)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < 500; i++)
        sonde_region_begin("descend");
    sonde_region_begin("bottom");
    usleep(200000);
    sonde_region_end("bottom");
    for (int i = 0; i < 500; i++)
        sonde_region_end("descend");
    tell_clock("descend", clock_seconds(CLOCK_MONOTONIC) - start);
}

static void *abandon(void *unused)
{
    sonde_region_begin("abandoned");
    return unused;
}

static void unbalanced(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, abandon, NULL) == 0 && pthread_join(thread, NULL) == 0);
    sonde_region_end("never begun");
    sonde_region_begin("sound");
    sonde_region_begin("forgotten");
    sonde_region_end("sound");
    sonde_region_begin("killed");
    usleep(700000);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"nested", nested}, {"team", team}, {"recursive", recursive}, {"unbalanced", unbalanced}};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    }
    for (int i = 2; i < argc; i++) {
        sonde_thread_name(argv[i]);
        sonde_region_begin(argv[i]);
        sonde_region_end(argv[i]);
    }
    puts("done");
    return 0;
}
