/* Waits of one thread for another: what was waited for, how long, and whose code was the cause.
 *
 *     if (try_lock(lock) fails) {                  if (probe_is_awaited(lock))
 *         probe_wait_begin(&wait, ..., lock);          probe_release(thread, site, lock);
 *         real_lock(lock);                         real_unlock(lock);
 *         probe_wait_end_held(&wait);
 *     }
 *
 * A thread that releases an object tells its own call path, but only while another waits for it.
 * So without contention, taking a lock records nothing and releasing it reads one word. All of this
 * is free of locks; where two threads race, time may go to the wrong cause but is never lost. */
#pragma once

#include "runtime/core/probe.h"

enum {
    PROBE_AWAITED_BITS = 12,
    PROBE_CAUSES = 8, /* call paths that one wait can be split between */
};

/* How many threads wait for the objects of each hash. */
extern _Atomic uint32_t probe_awaited[1 << PROBE_AWAITED_BITS] PROBE_API(probe_awaited);

static inline size_t probe_object_hash(const volatile void *object, unsigned bits)
{
    return (uintptr_t)object * 0x9e3779b97f4a7c15U >> (64 - bits);
}

/* Now and then true for an object that nobody waits for. */
static inline bool probe_is_awaited(const volatile void *object)
{
    return atomic_load_explicit(&probe_awaited[probe_object_hash(object, PROBE_AWAITED_BITS)],
                                memory_order_relaxed);
}

/* Call it before the object is unlocked, signalled or arrived at. */
void probe_release(struct probe_thread *thread, const struct probe_site *site,
                   const volatile void *object) PROBE_API(probe_release);

/* An object that is no global variable is named after the site that created it; or else after the
 * first that waited for it. A NULL site says that the object is gone. */
void probe_name_object(const volatile void *object, const struct probe_site *site)
    PROBE_API(probe_name_object);

/* That name, as the key of a wait at `site`. */
uint32_t probe_object_name(const volatile void *object, const struct probe_site *site)
    PROBE_API(probe_object_name);

/* The function with which a thread of this process began, as a stack; or 0. */
uint32_t probe_thread_routine(uintptr_t handle) PROBE_API(probe_thread_routine);

struct probe_wait {
    struct probe_call call;
    const volatile void *object;
    struct probe_ledger *ledger; /* NULL without an object, or room */
    uint32_t image, stack, kind, name;
    /* The ledger as the wait began. */
    uint64_t release_count, changed_ns, held_ns[PROBE_CAUSES];
};

/* Stands the thread in the site's call. `kind` is a label such as "Mutex"; `object` may be NULL.
 * Every wait must be ended, by one of the three functions that follow. */
void probe_wait_begin(struct probe_wait *wait, struct probe_thread *thread, struct probe_site *site,
                      struct probe_label *kind, const volatile void *object)
    PROBE_API(probe_wait_begin);

/* Splits the wait between those who released the object meanwhile, by how long each held it. */
void probe_wait_end_held(struct probe_wait *wait) PROBE_API(probe_wait_end_held);

/* Gives all of it to the last of them. */
void probe_wait_end_signalled(struct probe_wait *wait) PROBE_API(probe_wait_end_signalled);

/* Gives all of it to a stack, which may be 0. */
void probe_wait_end(struct probe_wait *wait, uint32_t cause) PROBE_API(probe_wait_end);
