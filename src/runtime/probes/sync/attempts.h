/* What a call does before it counts as a wait. An object that is free is taken without a reading of
 * the clock or a look at the stack. */
#pragma once

#include <errno.h>

#include "runtime/probes/sync/next.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define SYNC_IS_ONLY_THREAD __libc_single_threaded
#else
#define SYNC_IS_ONLY_THREAD false
#endif

enum sync_attempt {
    SYNC_TAKEN,     /* the call is done, with status 0 */
    SYNC_NO_WAIT,   /* the real call will return at once */
    SYNC_MUST_WAIT, /* or fail, in which case the real call knows best how */
};

#define SYNC_TRY(function) (SYNC_NEXT(function)(object) == 0 ? SYNC_TAKEN : SYNC_MUST_WAIT)

/* For a call that lets other threads go on before it waits itself. */
#define SYNC_GIVE_UP(given) (SYNC_RELEASE(given), SYNC_MUST_WAIT)

/* Some calls refuse a bad clock or deadline even if the object is free. */
#define SYNC_IF_VALID(clock, attempt) (sync_is_valid(clock, deadline) ? (attempt) : SYNC_MUST_WAIT)

static inline bool sync_is_valid(clockid_t clock, const struct timespec *deadline)
{
    /* glibc declares that it is never NULL, and yet allows it. */
    __asm__("" : "+r"(deadline));
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           deadline->tv_nsec >= 0 && deadline->tv_nsec < 1000000000;
}

static inline enum sync_attempt sync_try_mutex(pthread_mutex_t *object)
{
    /* glibc's bits for robust mutexes and the two priority protocols. Trying is not harmless on
     * these: it leaves an unrecoverable mutex locked. And a lone thread locks without an atomic
     * instruction, but tries with one. In both cases a look at the lock word serves instead. */
    enum {
        UNUSUAL_KINDS = 16 | 32 | 64
    };
    if (SYNC_IS_ONLY_THREAD || object->__data.__kind & UNUSUAL_KINDS)
        return __atomic_load_n(&object->__data.__lock, __ATOMIC_RELAXED) ? SYNC_MUST_WAIT
                                                                         : SYNC_NO_WAIT;
    return SYNC_TRY(pthread_mutex_trylock);
}

static inline enum sync_attempt sync_try_semaphore(sem_t *object, bool cancels)
{
    if (cancels)
        pthread_testcancel();
    int saved = errno;
    enum sync_attempt attempt = SYNC_TRY(sem_trywait);
    errno = saved;
    return attempt;
}
