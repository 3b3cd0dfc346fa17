/* Threads that bind themselves, wait for a CPU, fill memory or get killed. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "scenario.h"

static void bind_to(long cpu, const char *name)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    REQUIRE(sched_setaffinity(0, sizeof set, &set) == 0);
    pthread_setname_np(pthread_self(), name);
}

static void *be_brief(void *unused)
{
    bind_to(number_argument(1), "brief");
    return unused;
}

/* As an MPI library does that inspects each CPU, and as a runtime that tidies up. */
static void *wander(void *unused)
{
    bind_to(number_argument(0), "wanderer");
    bind_to(number_argument(1), "wanderer");
    work(0.2);
    bind_to(number_argument(0), "wanderer");
    return unused;
}

static void bindings(void)
{
    run_threads(1, be_brief, 0);
    run_threads(1, wander, 0);
}

/* It never sleeps, so whenever it did not run, it was preempted. */
static void *compete(void *name)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    pthread_setname_np(pthread_self(), name);
    work(0.3);
    tell_clock(name, clock_seconds(CLOCK_MONOTONIC) - start - thread_seconds());
    return NULL;
}

static void *doze(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    usleep(600000);
    return unused;
}

static void crowd(void)
{
    bind_to(number_argument(0), "main");
    static char names[][8] = {"first", "second"};
    pthread_t threads[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++)
        REQUIRE(pthread_create(&threads[i], NULL, compete, names[i]) == 0);
    run_threads(1, doze, 0);
    for (size_t i = 0; i < COUNT(names); i++)
        pthread_join(threads[i], NULL);
}

static void *fill(long size_mb)
{
    void *memory = mmap(NULL, size_mb * 1000000, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

/* Each rank has a peak of its own, which is over when it ends. */
static void memory(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    long size_mb = number_argument(0) * (1 + (rank ? strtol(rank, NULL, 10) : 0));
    munmap(fill(size_mb), size_mb * 1000000);
    usleep(500000);
}

static void killed(void)
{
    bind_to(number_argument(0), "victim");
    fill(number_argument(1));
    work(0.1);
    raise(SIGKILL);
}

static void large_parent(void)
{
    fill(number_argument(0));
    REQUIRE(system("true") == 0);
}

SCENARIOS(SCENARIO(bindings), SCENARIO(crowd), SCENARIO(memory), SCENARIO(killed),
          SCENARIO(large_parent))
