/* Programs that are particular about what is loaded with them. */
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

#include "../scenario.h"

static void *allocate_and_work(void *unused)
{
    for (size_t bytes = 1; bytes < 100000; bytes += 7) {
        void *volatile block = malloc(bytes);
        free(block);
    }
    return work_in_thread(unused);
}

/* Asks the allocators themselves whether they serve this program. */
static const char *allocator_name(void)
{
    int (*jemalloc_control)(const char *, void *, size_t *, void *, size_t) =
        dlsym(RTLD_DEFAULT, "mallctl");
    int (*tcmalloc_ownership)(void *) = dlsym(RTLD_DEFAULT, "MallocExtension_GetOwnership");
    const char *name = "libc";
    void *volatile block = malloc(1 << 20);
    uint64_t allocated = 0;
    size_t size = sizeof allocated;
    if (jemalloc_control && jemalloc_control("thread.allocated", &allocated, &size, NULL, 0) == 0 &&
        allocated >= 1 << 20)
        name = "jemalloc";
    if (tcmalloc_ownership && tcmalloc_ownership(block) == 1)
        name = "tcmalloc";
    free(block);
    return name;
}

static void allocate(void)
{
    run_threads(2, allocate_and_work, 0);
    puts(allocator_name());
}

static void overflow(void)
{
    TIMED(work, WORK_SECONDS);
    volatile char *block = malloc(8);
    block[number_argument(0)] = 1;
    free((void *)block);
}

/* On x86-64, glibc keeps two incompatible condition variables under the same names. */
#ifdef OLD_CONDITION_VARIABLES
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver pthread_cond_broadcast, pthread_cond_broadcast@GLIBC_2.2.5\n"
        ".symver pthread_cond_destroy, pthread_cond_destroy@GLIBC_2.2.5");
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static int players, turn;

static void *take_turns(void *unused)
{
    pthread_mutex_lock(&mutex);
    int player = players++;
    for (int round = 0; round < 100; round++) {
        while (turn % 2 != player)
            REQUIRE(pthread_cond_wait(&changed, &mutex) == 0);
        turn++;
        REQUIRE(pthread_cond_broadcast(&changed) == 0);
    }
    pthread_mutex_unlock(&mutex);
    return work_in_thread(unused);
}

static void condition_variables(void)
{
    REQUIRE(pthread_cond_init(&changed, NULL) == 0);
    run_threads(2, take_turns, 0);
    REQUIRE(pthread_cond_destroy(&changed) == 0);
    printf("%d turns\n", turn);
}

static long status_kb(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field)) != 0)
        continue;
    fclose(status);
    return strtol(line + strlen(field), NULL, 10);
}

static void lock_memory(void)
{
    int status = mlockall(MCL_CURRENT | MCL_FUTURE);
    TIMED(work, WORK_SECONDS);
    printf("status %d, locked %d, small %d\n", status, status_kb("VmLck:") > 1024,
           status_kb("VmRSS:") < 16384);
}

static void *work_briefly(void *unused)
{
    work(0.005);
    return unused;
}

static void many_threads(void)
{
    run_threads(30, work_briefly, 0);
}

SCENARIOS(SCENARIO(lock_memory), SCENARIO(many_threads), SCENARIO(allocate), SCENARIO(overflow),
          SCENARIO(condition_variables))
