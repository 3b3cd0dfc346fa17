/* The three functions of libstdc++ through which std::future waits and is woken.
 *
 * Each is one futex operation on a word that inlined code manages, so that its ABI is fixed. They
 * are made here and not passed on: libstdc++ may be loaded privately, and finding it then takes the
 * loader's lock, which a constructor that waits for a future would be holding. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "runtime/probes/sync/wait.h"

#define MEMBER(name) __asm__("_ZNSt28__atomic_futex_unsigned_base" name) PROBE_EXPORT
#define WAIT_PARAMETERS \
    "EPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE"

bool future_wait_until(void *self, unsigned *word, unsigned value, bool timed, long seconds,
                       long nanoseconds) MEMBER("19_M_futex_wait_until" WAIT_PARAMETERS);
bool future_wait_until_steady(void *self, unsigned *word, unsigned value, bool timed, long seconds,
                              long nanoseconds)
    MEMBER("26_M_futex_wait_until_steady" WAIT_PARAMETERS);
void future_notify_all(unsigned *word) MEMBER("19_M_futex_notify_allEPj");

/* False if the deadline, which may be NULL, has passed. */
static bool await_change(unsigned *word, unsigned value, const struct timespec *deadline,
                         int clock_flag, struct probe_caller caller)
{
    static struct probe_label label = {"std::future::wait", RAW_TIME_OVERHEAD};
    if (deadline && deadline->tv_sec < 0)
        return false;
    probe_name_object(word, NULL); /* futures are short-lived, and their addresses soon reused */
    struct sync_wait wait;
    sync_wait_begin(&wait, &label, SYNC_FUTURE, (uintptr_t)word, caller);
    bool timed_out = syscall(SYS_futex, word, FUTEX_WAIT_BITSET | clock_flag, value, deadline, NULL,
                             FUTEX_BITSET_MATCH_ANY) < 0 &&
                     errno == ETIMEDOUT;
    sync_wait_end(&wait, timed_out);
    return !timed_out;
}

bool future_wait_until(void *self, unsigned *word, unsigned value, bool timed, long seconds,
                       long nanoseconds)
{
    (void)self;
    struct timespec deadline = {seconds, nanoseconds};
    return await_change(word, value, timed ? &deadline : NULL, FUTEX_CLOCK_REALTIME, PROBE_CALLER);
}

bool future_wait_until_steady(void *self, unsigned *word, unsigned value, bool timed, long seconds,
                              long nanoseconds)
{
    (void)self;
    struct timespec deadline = {seconds, nanoseconds};
    return await_change(word, value, timed ? &deadline : NULL, 0, PROBE_CALLER);
}

void future_notify_all(unsigned *word)
{
    SYNC_RELEASE(word);
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}
