/* locks mutex|rwlock THREADS: prints the nanoseconds of CPU time that a lock and an unlock take
 * when no other thread wants the lock. With 1, the process has never had a second thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PAIR_COUNT = 5000000
};

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *measure(void *kind)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    double start_ns = cpu_ns();
    if (strcmp(kind, "mutex") == 0) {
        for (int i = 0; i < PAIR_COUNT; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    } else {
        for (int i = 0; i < PAIR_COUNT; i++) {
            pthread_rwlock_rdlock(&rwlock);
            pthread_rwlock_unlock(&rwlock);
        }
    }
    printf("%f\n", (cpu_ns() - start_ns) / PAIR_COUNT);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    if (strtol(argv[2], NULL, 10) == 1)
        return measure(argv[1]) != NULL;
    pthread_t thread;
    return pthread_create(&thread, NULL, measure, argv[1]) || pthread_join(thread, NULL);
}
