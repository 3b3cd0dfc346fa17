/* Work of a known cost for test programs in C and C++. Costs are read from the kernel's CPU clocks,
 * so they hold on a busy machine. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its own name, body and frame in an optimized build. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline, disable_tail_calls))
#else
#define DISTINCT __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : work_fail(#condition, __FILE__, __LINE__))

__attribute__((noreturn)) static inline void work_fail(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s (errno: %s)\n", file, line, what, strerror(errno));
    _exit(99);
}

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double thread_seconds(void)
{
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

struct burn {
    double planned_at, end;
    long steps;
};

/* Plans half of what is left at the speed of the last round. Reading the CPU clock more often would
 * let the scheduler switch threads between ticks, out of step with any sampler driven by them. */
static inline int burn_plan(struct burn *burn)
{
    double now = thread_seconds();
    double growth = (burn->end - now) / 2 / (now - burn->planned_at + 1e-9);
    burn->steps = (long)((double)burn->steps * (growth < 16 ? growth : 16)) + 20000;
    burn->planned_at = now;
    return now < burn->end;
}

/* Computes for `seconds` of this thread's CPU time. A macro, since the time of an inlined function
 * would be reported under that function's name. */
#define BURN(seconds)                                                                              \
    for (struct burn burn_state = {0, thread_seconds() + (seconds), 0}; burn_plan(&burn_state);)   \
        for (unsigned long burn_left = burn_state.steps, burn_value = 3; burn_left; burn_left--) { \
            burn_value = burn_value * burn_value + 1;                                              \
            __asm__ volatile("" : "+r"(burn_value));                                               \
        }

/* Tells the test, as "clock NAME SECONDS", what the program measured. It goes to stderr because
 * stdout must be the same in every run. */
static inline void tell_clock(const char *name, double seconds)
{
    fprintf(stderr, "clock %s %.6f\n", name, seconds);
}

/* Tells the CPU time of the whole process so far, as the clock "process". */
static inline void tell_process_clock(void)
{
    tell_clock("process", clock_seconds(CLOCK_PROCESS_CPUTIME_ID));
}

#define TIMED(function, ...)                                   \
    do {                                                       \
        double timed_start = thread_seconds();                 \
        function(__VA_ARGS__);                                 \
        tell_clock(#function, thread_seconds() - timed_start); \
    } while (0)
