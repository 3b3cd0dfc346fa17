/* A program of several scenarios, run as `PROGRAM SCENARIO [ARGUMENT...]`. A scenario prints what
 * it observes, which must be the same in every run, and spends a known time in work(). */
#pragma once

#include <pthread.h>

#include "work.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WORK_SECONDS 0.12

struct scenario {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

/* The program's path, and the arguments after the scenario's name. */
static char *program;
static char **arguments;

DISTINCT __attribute__((unused)) static void work(double seconds)
{
    BURN(seconds);
}

static inline void *work_in_thread(void *unused)
{
    TIMED(work, WORK_SECONDS);
    return unused;
}

static inline long number_argument(int index)
{
    REQUIRE(arguments[index]);
    return strtol(arguments[index], NULL, 10);
}

static inline void run_threads(long count, void *(*routine)(void *), size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(!stack_bytes || pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    pthread_t *threads = (pthread_t *)calloc(count, sizeof *threads);
    REQUIRE(threads);
    for (long i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], &attributes, routine, NULL) == 0);
    for (long i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    free(threads);
    pthread_attr_destroy(&attributes);
}

/* The test and the program take turns: it waits for a line, and we for a file. */
static inline void tell_ready(void)
{
    printf("ready %d\n", (int)getpid());
}

static inline void await_file(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(5000);
}

static inline int scenario_main(int argc, char **argv, const struct scenario *scenarios,
                                size_t count)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(argc > 1);
    program = argv[0];
    arguments = argv + 2;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(scenarios[i].name, argv[1]) == 0) {
            scenarios[i].run();
            tell_process_clock();
            return 0;
        }
    }
    work_fail("a known scenario", __FILE__, __LINE__);
}

#define SCENARIOS(...)                                                 \
    int main(int argc, char **argv)                                    \
    {                                                                  \
        static const struct scenario scenarios[] = {__VA_ARGS__};      \
        return scenario_main(argc, argv, scenarios, COUNT(scenarios)); \
    }
