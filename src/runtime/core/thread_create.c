/* Wraps the calls that create threads, so that each starts by calling thread_begin. */

#include "runtime/core/next.h"
#include "runtime/core/probe_state.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

static size_t stack_bytes_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t size_bytes = 0;
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size_bytes);
    pthread_attr_destroy(&defaults);
    return size_bytes;
}

/* NULL if the thread is to start without us. */
static struct thread *plan_thread(void *routine, void *argument, const pthread_attr_t *attributes)
{
    KEEP_ERRNO;
    process_start();
    struct thread *thread = process_is_profiled() ? thread_create() : NULL;
    if (thread) {
        thread->routine = routine;
        thread->argument = argument;
        thread->serves_mpi = probe_is_in_mpi();
        thread->first_stand = probe_current ? probe_current->first_stand_of_new_threads : 0;
        thread->stack_bytes = stack_bytes_of(attributes);
    }
    return thread;
}

static void *run_posix_thread(void *plan)
{
    struct thread *thread = plan;
    thread_begin(thread);
    if (thread->first_stand && probe_thread_even_paused())
        probe_stand(probe_current, (struct spool_stand){.stack = thread->first_stand}, NULL);
    return ((void *(*)(void *))thread->routine)(thread->argument);
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct thread *thread = plan_thread(routine, argument, attributes);
    if (!thread)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    int status = NEXT(pthread_create)(handle, attributes, run_posix_thread, thread);
    if (status != 0)
        thread_destroy(thread);
    return status;
}

static int run_c11_thread(void *plan)
{
    struct thread *thread = plan;
    thread_begin(thread);
    return ((thrd_start_t)thread->routine)(thread->argument);
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = plan_thread(routine, argument, NULL);
    if (!thread)
        return NEXT(thrd_create)(handle, routine, argument);
    int status = NEXT(thrd_create)(handle, run_c11_thread, thread);
    if (status != thrd_success)
        thread_destroy(thread);
    return status;
}
