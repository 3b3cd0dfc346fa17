/* traced SCENARIO COUNT: parallel regions whose events are known. Times are printed as
 * "NAME NANOSECONDS" on the clock of a trace. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Atomic long visits;

static void tell(const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%s %lld\n", name, now.tv_sec * 1000000000LL + now.tv_nsec);
    fflush(stdout);
}

/* Three threads meet once in each region and once at its end. The master is always late. */
static void late(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(3)
        {
#pragma omp barrier
            if (omp_get_thread_num() == 0) {
                usleep(5000);
                tell("arrived");
            }
        }
        tell("closed");
        usleep(5000);
    }
}

/* Teams within teams, and tasks for those who wait. */
static void tangled(long count)
{
    omp_set_max_active_levels(2);
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp parallel num_threads(2)
            visits++;
            for (int task = 0; task < 4 && omp_get_thread_num() == 0; task++) {
#pragma omp task
                usleep(200);
            }
        }
    }
}

/* Two events a region, as fast as they come. */
static void flood(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(1)
        visits++;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "late") == 0) {
        late(count);
    } else if (strcmp(argv[1], "tangled") == 0) {
        tangled(count);
    } else if (strcmp(argv[1], "killed") == 0) {
        flood(count);
#pragma omp parallel num_threads(1)
        raise(SIGKILL);
    } else if (strcmp(argv[1], "floods") == 0) { /* one for each SIGUSR1, until SIGTERM */
        sigset_t awaited;
        sigemptyset(&awaited);
        sigaddset(&awaited, SIGUSR1);
        sigaddset(&awaited, SIGTERM);
        sigprocmask(SIG_BLOCK, &awaited, NULL);
        printf("pid %d\n", getpid());
        tell("ready");
        for (int number; sigwait(&awaited, &number) == 0 && number == SIGUSR1; tell("flooded"))
            flood(count);
    }
    return 0;
}
