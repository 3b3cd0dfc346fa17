/* One planted wait in each call, all at once. For the call NAME, the function in_NAME waits, and
 * tells for how long; before_NAME keeps it waiting. */
#include <semaphore.h>
#include <threads.h>

#include "threading/planted.h"

#ifdef OLD_CONDITION_VARIABLES
#define OLD(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5");
OLD(pthread_cond_wait)
OLD(pthread_cond_timedwait)
OLD(pthread_cond_signal)
#endif

static struct timespec late, late_monotonic;

#define MUTEX(X, call, ...)                                                                     \
    X(call, pthread_mutex_t, (void)0, pthread_mutex_lock(object), pthread_mutex_unlock(object), \
      (void)0, call(__VA_ARGS__))
#define RWLOCK(X, call, held, ...)                                    \
    X(call, pthread_rwlock_t, (void)0, pthread_rwlock_##held(object), \
      pthread_rwlock_unlock(object), (void)0, call(__VA_ARGS__))
#define CONDITION(X, call, ...)                                                      \
    X(call, struct condition, (void)0, (void)0, SIGNAL(pthread_mutex, pthread_cond), \
      pthread_mutex_lock(&object->mutex), call(&object->condition, __VA_ARGS__))
#define C11_MUTEX(X, call, ...)                                                                \
    X(call, mtx_t, mtx_init(object, mtx_timed), mtx_lock(object), mtx_unlock(object), (void)0, \
      call(__VA_ARGS__))
#define C11_CONDITION(X, call, ...)                                                 \
    X(call, struct c11_condition,                                                   \
      (mtx_init(&object->mutex, mtx_plain), cnd_init(&object->condition)), (void)0, \
      SIGNAL(mtx, cnd), mtx_lock(&object->mutex), call(&object->condition, __VA_ARGS__))
#define SEMAPHORE(X, call, ...) \
    X(call, sem_t, sem_init(object, 0, 0), (void)0, sem_post(object), (void)0, call(__VA_ARGS__))
#define SIGNAL(lock, signal)                                     \
    (lock##_lock(&object->mutex), lock##_unlock(&object->mutex), \
     signal##_signal(&object->condition))

struct condition {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
};

struct c11_condition {
    mtx_t mutex;
    cnd_t condition;
};

/* X(call, type, how to create, take and release it, what precedes the wait, the wait) */
#define CALLS(X)                                                                                  \
    MUTEX(X, pthread_mutex_lock, object)                                                          \
    MUTEX(X, pthread_mutex_timedlock, object, &late)                                              \
    MUTEX(X, pthread_mutex_clocklock, object, CLOCK_MONOTONIC, &late_monotonic)                   \
    RWLOCK(X, pthread_rwlock_rdlock, wrlock, object)                                              \
    RWLOCK(X, pthread_rwlock_timedrdlock, wrlock, object, &late)                                  \
    RWLOCK(X, pthread_rwlock_clockrdlock, wrlock, object, CLOCK_MONOTONIC, &late_monotonic)       \
    RWLOCK(X, pthread_rwlock_wrlock, rdlock, object)                                              \
    RWLOCK(X, pthread_rwlock_timedwrlock, rdlock, object, &late)                                  \
    RWLOCK(X, pthread_rwlock_clockwrlock, wrlock, object, CLOCK_MONOTONIC, &late_monotonic)       \
    CONDITION(X, pthread_cond_wait, &object->mutex)                                               \
    CONDITION(X, pthread_cond_timedwait, &object->mutex, &late)                                   \
    NEW_CONDITION(X, pthread_cond_clockwait, &object->mutex, CLOCK_MONOTONIC, &late_monotonic)    \
    C11_MUTEX(X, mtx_lock, object)                                                                \
    C11_MUTEX(X, mtx_timedlock, object, &late)                                                    \
    C11_CONDITION(X, cnd_wait, &object->mutex)                                                    \
    C11_CONDITION(X, cnd_timedwait, &object->mutex, &late)                                        \
    SEMAPHORE(X, sem_wait, object)                                                                \
    SEMAPHORE(X, sem_timedwait, object, &late)                                                    \
    SEMAPHORE(X, sem_clockwait, object, CLOCK_MONOTONIC, &late_monotonic)                         \
    X(pthread_spin_lock, pthread_spinlock_t, pthread_spin_init(object, 0),                        \
      pthread_spin_lock(object), pthread_spin_unlock(object), (void)0, pthread_spin_lock(object)) \
    X(pthread_barrier_wait, pthread_barrier_t, pthread_barrier_init(object, NULL, 2), (void)0,    \
      pthread_barrier_wait(object), (void)0, pthread_barrier_wait(object) > 0)

#ifdef OLD_CONDITION_VARIABLES
#define NEW_CONDITION(...)
#else
#define NEW_CONDITION CONDITION
#endif

#define DEFINE_PAIR(call, type, create, take, release, prepare, wait)         \
    static type call##_object;                                                \
    DISTINCT static void *in_##call(void *started)                            \
    {                                                                         \
        __typeof__(type) *object = &call##_object;                            \
        prepare;                                                              \
        *(volatile int *)started = 1;                                         \
        WALL_TIMED(#call, REQUIRE((wait) == 0));                              \
        return NULL;                                                          \
    }                                                                         \
    DISTINCT static void *before_##call(void *unused)                         \
    {                                                                         \
        __typeof__(type) *object = &call##_object;                            \
        create;                                                               \
        take;                                                                 \
        volatile int started = 0;                                             \
        pthread_t waiter;                                                     \
        REQUIRE(!pthread_create(&waiter, NULL, in_##call, (void *)&started)); \
        while (!started)                                                      \
            linger(0.001);                                                    \
        linger(2 * HOLD_SECONDS);                                             \
        release;                                                              \
        pthread_join(waiter, NULL);                                           \
        return unused;                                                        \
    }
CALLS(DEFINE_PAIR)

DISTINCT static void *slow_thread(void *unused)
{
    linger(2 * HOLD_SECONDS);
    return unused;
}

DISTINCT static int slow_c11_thread(void *unused)
{
    linger(2 * HOLD_SECONDS);
    return unused != NULL;
}

static thrd_t start_c11_thread(void)
{
    thrd_t thread;
    REQUIRE(thrd_create(&thread, slow_c11_thread, NULL) == thrd_success);
    return thread;
}

static const struct timespec nap = {0, 300000000};

/* X(call, what it waits for, its arguments) */
#define LONE_CALLS(X)                                                                \
    X(pthread_join, start_thread(slow_thread), first, NULL)                          \
    X(pthread_timedjoin_np, start_thread(slow_thread), first, NULL, &late)           \
    X(pthread_clockjoin_np, start_thread(slow_thread), first, NULL, CLOCK_MONOTONIC, \
      &late_monotonic)                                                               \
    X(thrd_join, start_c11_thread(), first, NULL)                                    \
    X(sleep, 1, first)                                                               \
    X(usleep, 300000, first)                                                         \
    X(nanosleep, &nap, first, NULL)                                                  \
    X(thrd_sleep, &nap, first, NULL)                                                 \
    X(clock_nanosleep, &nap, CLOCK_MONOTONIC, 0, first, NULL)

#define DEFINE_LONE(call, awaited, ...)                     \
    DISTINCT static void *in_##call(void *unused)           \
    {                                                       \
        __auto_type first = awaited;                        \
        WALL_TIMED(#call, REQUIRE(call(__VA_ARGS__) == 0)); \
        return unused;                                      \
    }
LONE_CALLS(DEFINE_LONE)

int main(void)
{
    late = deadline_in(CLOCK_REALTIME, 600);
    late_monotonic = deadline_in(CLOCK_MONOTONIC, 600);
#define START_PAIR(call, ...) start_thread(before_##call),
#define START_LONE(call, ...) start_thread(in_##call),
    pthread_t threads[] = {CALLS(START_PAIR) LONE_CALLS(START_LONE)};
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    return 0;
}
