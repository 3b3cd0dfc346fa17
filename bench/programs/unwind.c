/* Times a warm walk of the same 30 frames by our walker and by libunwind, in interleaved rounds.
 * Prints "NAME NANOSECONDS FRAMES" for each, with the median time of one walk. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "unwind/local.h"

enum {
    CAPACITY = 128,
    ROUNDS = 101,
    WALKS = 2000,
};

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

__attribute__((noinline)) static long measure(long seed)
{
    struct unwind_thread thread;
    unwind_thread_init(&thread, 0);
    uint64_t frames[CAPACITY];
    void *addresses[CAPACITY];
    struct unwind_walk walk = {.frames = frames, .capacity = CAPACITY};
    int count = 0;
    double ours[ROUNDS];
    double theirs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int i = 0; i < WALKS; i++)
            unwind_local_here(&thread, &walk);
        double middle = now_ns();
        for (int i = 0; i < WALKS; i++)
            count = unw_backtrace(addresses, CAPACITY);
        ours[round] = (middle - start) / WALKS;
        theirs[round] = (now_ns() - middle) / WALKS;
    }
    if (walk.ending != UNWIND_COMPLETE || (int)walk.count != count) {
        fprintf(stderr, "the walks differ: %u frames against %d\n", walk.count, count);
        exit(1);
    }
    printf("sonde %.1f %u\n", median(ours), walk.count);
    printf("libunwind %.1f %d\n", median(theirs), count);
    return seed;
}

/* Distinct functions, as in a real stack: each keeps values in saved registers across its call. */
#define LEVEL(name, next)                                 \
    __attribute__((noinline)) static long name(long seed) \
    {                                                     \
        volatile long source = seed;                      \
        long first = source;                              \
        long second = source;                             \
        return (next(seed + 1) ^ first) + second;         \
    }
#define FIVE_LEVELS(name, next) \
    LEVEL(name##4, next)        \
    LEVEL(name##3, name##4)     \
    LEVEL(name##2, name##3)     \
    LEVEL(name##1, name##2)     \
    LEVEL(name, name##1)
FIVE_LEVELS(levels_e, measure)
FIVE_LEVELS(levels_d, levels_e)
FIVE_LEVELS(levels_c, levels_d)
FIVE_LEVELS(levels_b, levels_c)
FIVE_LEVELS(levels_a, levels_b)

int main(int argc, char **argv)
{
    (void)argv;
    if (unwind_local_init() < 0) {
        perror("cannot prepare the walker");
        return 1;
    }
    volatile long result = levels_a(argc);
    (void)result;
    return 0;
}
