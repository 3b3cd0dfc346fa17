/* Long phases, each timed by the program itself. Phases this long leave sampling no room for
 * chance: only a sample at either end can fall on the wrong side. */
#include <fcntl.h>
#include <sys/mman.h>

#include "../scenario.h"

#define PHASE(name)                           \
    DISTINCT static void name(double seconds) \
    {                                         \
        BURN(seconds);                        \
    }

PHASE(large)
PHASE(medium)
PHASE(small)
PHASE(in_serial)
PHASE(in_threads)

static void computing(void)
{
    TIMED(medium, 0.3);
    TIMED(large, 0.6);
    TIMED(small, 0.1);
}

DISTINCT static void in_kernel(double seconds)
{
    static char buffer[65536];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            REQUIRE(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

static void half_in_system_calls(void)
{
    TIMED(medium, 0.3);
    TIMED(in_kernel, 0.5);
    TIMED(small, 0.2);
}

static void *share_of_work(void *unused)
{
    TIMED(in_threads, 0.125);
    return unused;
}

static void serial_and_threaded(void)
{
    TIMED(in_serial, 0.5);
    run_threads(4, share_of_work, 0);
}

DISTINCT static void *sleeper(void *unused)
{
    usleep(500000);
    return unused;
}

static void beside_sleepers(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, sleeper, NULL) == 0);
    TIMED(large, 0.4);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

static void untouched_block(void)
{
    REQUIRE(mmap(NULL, 5000000000, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    TIMED(large, 0.4);
}

SCENARIOS(SCENARIO(computing), SCENARIO(half_in_system_calls), SCENARIO(serial_and_threaded),
          SCENARIO(beside_sleepers), SCENARIO(untouched_block))
