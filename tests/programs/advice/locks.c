/* locks faulty|mended fetch|compute ROUNDS: threads add results to one total. The faulty program
 * holds the lock while it gets each result, and the mended one only to add it. */
#include <stdbool.h>

#include "scenario.h"

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static long total, rounds;
static bool mended, computes;

DISTINCT static long get_result(void)
{
    if (computes)
        work(0.01);
    else
        usleep(5000);
    return 1;
}

DISTINCT static void add_result(void)
{
    long result = mended ? get_result() : 0;
    pthread_mutex_lock(&total_lock);
    total += mended ? result : get_result();
    pthread_mutex_unlock(&total_lock);
}

static void *add_results(void *unused)
{
    for (long i = 0; i < rounds; i++)
        add_result();
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    mended = strcmp(argv[1], "mended") == 0;
    computes = strcmp(argv[2], "compute") == 0;
    rounds = strtol(argv[3], NULL, 10);
    long thread_count = computes ? 2 : 4;
    run_threads(thread_count, add_results, 0);
    return total != thread_count * rounds;
}
