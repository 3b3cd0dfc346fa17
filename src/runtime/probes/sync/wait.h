/* The part of each wrapper that runs only when a thread waits, or is waited for. */
#pragma once

#include "runtime/core/probe_waits.h"
#include "runtime/probes/sync/next.h"

#define SYNC_KIND_ID(kind, ...) SYNC_##kind,
enum sync_kind {
    SYNC_KINDS(SYNC_KIND_ID)
};

struct sync_wait {
    bool measured;
    enum sync_kind kind;
    uintptr_t object;
    struct probe_wait shared;
    struct _pthread_cleanup_buffer cleanup;
};

/* The name under which a wrapped function's CPU time is shown. */
struct probe_label *sync_label(enum sync_function function, enum sync_kind kind);

/* `wait` must lie in the frame of the function that makes the real call. Both keep errno. If the
 * thread is cancelled in between, or leaves by longjmp, the wait ends by itself. */
void sync_wait_begin(struct sync_wait *wait, struct probe_label *label, enum sync_kind kind,
                     uintptr_t object, struct probe_caller caller);
void sync_wait_end(struct sync_wait *wait, bool timed_out);

void sync_release(const volatile void *object, struct probe_caller caller);
void sync_create(const volatile void *object, struct probe_caller caller);

/* For the exported function itself. */
#define SYNC_RELEASE(object) \
    (__builtin_expect(probe_is_awaited(object), 0) ? sync_release(object, PROBE_CALLER) : (void)0)
