/* Clocks in nanoseconds. Safe in a signal handler. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* 0 if the clock cannot be read. */
static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* The clock of every time in raw data. */
static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(uint64_t time_ns)
{
    return (struct timespec){(time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S)};
}

/* What a CPU clock counts. All but the exact one advance by whole ticks on most kernels. */
enum clock_part {
    CLOCK_PART_USER_AND_SYSTEM,
    CLOCK_PART_USER,
    CLOCK_PART_EXACT,
};

/* Linux's number for a CPU clock of a thread of this process; `tid` 0 is the calling thread. */
static inline clockid_t clock_of_thread(int tid, enum clock_part part)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4 | part);
}
