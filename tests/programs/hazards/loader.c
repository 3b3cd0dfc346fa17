/* Loads libraries built from plugin.c. */
#include <dlfcn.h>

#include "../scenario.h"

/* Returns where the library's code lay. */
static void *run_plugin(const char *name, double seconds, const char *directory, int unload)
{
    void *library = dlopen(name, RTLD_NOW);
    REQUIRE(library);
    REQUIRE(chdir(directory) == 0);
    void (*plugin_run)(double) = dlsym(library, "plugin_run");
    TIMED(plugin_run, seconds);
    REQUIRE(!unload || dlclose(library) == 0);
    return plugin_run;
}

static void load(void)
{
    run_plugin(arguments[0], WORK_SECONDS, ".", 0);
}

static void load_and_leave_directory(void)
{
    run_plugin(arguments[0], WORK_SECONDS, "/", 0);
}

static void one_in_place_of_another(void)
{
    void *first = run_plugin(arguments[0], WORK_SECONDS, ".", 1);
    void *second = run_plugin(arguments[1], 2 * WORK_SECONDS, ".", 1);
    void *third = run_plugin(arguments[0], 2 * WORK_SECONDS, ".", 1);
    fprintf(stderr, "same address: %d\n", first == second || second == third);
}

/* Each runs for well over the half tick for which the sampler may rest after a preempted sample. */
static void load_many(void)
{
    for (char **name = arguments; *name; name++)
        run_plugin(*name, 0.008, ".", 0);
}

static void load_unused(void)
{
    REQUIRE(dlopen(arguments[0], RTLD_NOW));
    TIMED(work, WORK_SECONDS);
}

SCENARIOS(SCENARIO(load), SCENARIO(load_and_leave_directory), SCENARIO(one_in_place_of_another),
          SCENARIO(load_many), SCENARIO(load_unused))
