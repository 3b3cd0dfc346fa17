/* resident THREADS: prints the resident bytes of a process whose threads have each computed for
 * long enough to be sampled, and are all still alive. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t computed;

static void *compute(void *unused)
{
    for (struct timespec used = {0}; used.tv_nsec < 20000000;) {
        for (volatile int i = 0; i < 2000000; i++) {
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    pthread_barrier_wait(&computed);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&computed, NULL, count + 1);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, compute, NULL) != 0)
            return 1;
    }
    pthread_barrier_wait(&computed);

    /* Exact, unlike the counters in statm. The second line is "Rss: N kB". */
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    if (!file || !fgets(line, sizeof line, file) || !fgets(line, sizeof line, file))
        return 1;
    fclose(file);
    printf("%ld\n", 1024 * strtol(line + sizeof "Rss:", NULL, 10));
    return 0;
}
