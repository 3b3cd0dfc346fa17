/* The exported functions, made from the tables of calls.h. */
#include "runtime/probes/sync/attempts.h"
#include "runtime/probes/sync/wait.h"

#define UNPACK(...) __VA_ARGS__

/* Out of line, so that a call which does not wait pays nothing for its frame. */
#define DEFINE_TIMED(name, parameters, arguments, type, kind, awaited, timed_out)          \
    __attribute__((noinline)) static type timed_##name(UNPACK parameters,                  \
                                                       struct probe_caller caller)         \
    {                                                                                      \
        struct sync_wait wait;                                                             \
        sync_wait_begin(&wait, sync_label(SYNC_FUNCTION_##name, SYNC_##kind), SYNC_##kind, \
                        (uintptr_t)(awaited), caller);                                     \
        type status = SYNC_NEXT(name)(UNPACK arguments);                                   \
        sync_wait_end(&wait, timed_out);                                                   \
        return status;                                                                     \
    }

#define DEFINE_WAIT(name, parameters, arguments, kind, first_attempt, timed_out) \
    DEFINE_TIMED(name, parameters, arguments, int, kind, object, timed_out)      \
    PROBE_EXPORT int name(UNPACK parameters)                                     \
    {                                                                            \
        enum sync_attempt attempt = (first_attempt);                             \
        if (attempt == SYNC_MUST_WAIT)                                           \
            return timed_##name(UNPACK arguments, PROBE_CALLER);                 \
        return attempt == SYNC_TAKEN ? 0 : SYNC_NEXT(name)(UNPACK arguments);    \
    }
SYNC_WAITS(DEFINE_WAIT)

#define DEFINE_SLEEP(name, parameters, arguments, type)              \
    DEFINE_TIMED(name, parameters, arguments, type, SLEEP, 0, false) \
    PROBE_EXPORT type name(UNPACK parameters)                        \
    {                                                                \
        return timed_##name(UNPACK arguments, PROBE_CALLER);         \
    }
SYNC_SLEEPS(DEFINE_SLEEP)

#define DEFINE_RELEASE(name, type)                  \
    PROBE_EXPORT int name(__typeof__(type) *object) \
    {                                               \
        SYNC_RELEASE(object);                       \
        return SYNC_NEXT(name)(object);             \
    }
SYNC_RELEASES(DEFINE_RELEASE)

#define DEFINE_CREATION(name, parameters, arguments) \
    PROBE_EXPORT int name(UNPACK parameters)         \
    {                                                \
        sync_create(object, PROBE_CALLER);           \
        return SYNC_NEXT(name)(UNPACK arguments);    \
    }
SYNC_CREATIONS(DEFINE_CREATION)

#define DEFINE_DESTRUCTION(name, type)              \
    PROBE_EXPORT int name(__typeof__(type) *object) \
    {                                               \
        probe_name_object(object, NULL);            \
        return SYNC_NEXT(name)(object);             \
    }
SYNC_DESTRUCTIONS(DEFINE_DESTRUCTION)

#define EXPORT_AS_OLD(name) __asm__(".symver old_" #name ", " #name "@" SYNC_OLD_VERSION);
SYNC_OLD_FUNCTIONS(EXPORT_AS_OLD)
