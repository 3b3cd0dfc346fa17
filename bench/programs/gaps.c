/* gaps SECONDS: reads the time stamp counter in a loop, 20 calls deep. Prints the share of its time
 * that interruptions took, and its CPU time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

/* A shorter gap is the loop itself. In a longer one, something else had the core. */
#define SHORTEST_GAP_S 0.5e-6
#define LONGEST_GAP_S 250e-6

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double ticks_a_second(void)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    uint64_t first = __rdtsc();
    double elapsed = 0;
    while (elapsed < 0.02)
        elapsed = seconds_on(CLOCK_MONOTONIC) - start;
    return (double)(__rdtsc() - first) / elapsed;
}

static double interrupted_share(double seconds)
{
    double rate = ticks_a_second();
    uint64_t shortest = (uint64_t)(SHORTEST_GAP_S * rate);
    uint64_t longest = (uint64_t)(LONGEST_GAP_S * rate);
    uint64_t goal = (uint64_t)(seconds * rate);
    uint64_t running = 0;
    uint64_t interrupted = 0;
    for (uint64_t last = __rdtsc(); running < goal;) {
        uint64_t gap = __rdtsc() - last;
        last += gap;
        if (gap < longest) {
            running += gap;
            interrupted += gap > shortest ? gap : 0;
        }
    }
    return (double)interrupted / (double)running;
}

__attribute__((noinline)) static double descend(int depth, double seconds)
{
    volatile double share = depth ? descend(depth - 1, seconds) : interrupted_share(seconds);
    return share;
}

int main(int argc, char **argv)
{
    double share = descend(20, argc > 1 ? strtod(argv[1], NULL) : 1);
    printf("%.9f %.6f\n", share, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
