/* Waits of a known length, timed by the program itself, for C and C++. */
#pragma once

#include <poll.h>
#include <sched.h>

#include "scenario.h"

#define HOLD_SECONDS 0.15

static inline double wall_seconds(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

/* Lets time pass without a CPU, and without a call that counts as a wait. */
static inline void linger(double seconds)
{
    poll(NULL, 0, (int)(seconds * 1000));
}

/* Threads take their turns by this number. */
static int step;

static inline void next_step(void)
{
    __atomic_fetch_add(&step, 1, __ATOMIC_SEQ_CST);
}

static inline void await_step(int wanted)
{
    while (__atomic_load_n(&step, __ATOMIC_SEQ_CST) < wanted)
        linger(0.001);
}

#define WALL_TIMED(name, statement)                    \
    do {                                               \
        double wall_start = wall_seconds();            \
        statement;                                     \
        tell_clock(name, wall_seconds() - wall_start); \
    } while (0)

static inline pthread_t start_thread(void *(*routine)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

static inline struct timespec deadline_in(clockid_t clock, double seconds)
{
    double end = clock_seconds(clock) + seconds;
    struct timespec deadline = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    return deadline;
}
