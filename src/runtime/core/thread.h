/* What the runtime keeps for each thread. It lies in a mapping of its own, of which only the pages
 * in use take memory, and passes to a later thread when this one ends. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "runtime/core/placement.h"
#include "runtime/core/sampler.h"
#include "runtime/core/stacks.h"
#include "runtime/core/writer.h"
#include "unwind/local.h"

struct thread {
    struct thread *next_made, *next_free;

    /* From the creator to the new thread. */
    void *routine, *argument;
    size_t stack_bytes;
    bool serves_mpi;
    uint32_t first_stand;

    _Atomic pid_t tid; /* 0 unless the thread runs */
    uint32_t number;
    pthread_t handle;
    uint64_t start_cpu_ns;
    char name[SPOOL_NAME_BYTES]; /* as last recorded */

    stack_t signal_stack;         /* ours */
    stack_t program_signal_stack; /* what the program believes it has */
    struct sampler sampler;
    struct placement placement;
    struct writer writer; /* used by the signal handler, and while sampling is off */
    struct unwind_thread unwind;
    struct probe_state *probes; /* NULL until a probe needs it */
    struct stacks_walker walker;
};

/* NULL in a thread that is not sampled. */
extern __thread struct thread *thread_current;

/* Call once, before all else here. */
int thread_prepare(void);

/* State for a thread that is about to start; NULL if there is no memory. */
struct thread *thread_create(void);
void thread_destroy(struct thread *thread);

/* Starts sampling the calling thread: a new one, or the first of its process image. The second
 * accepts NULL. */
void thread_begin(struct thread *thread);
void thread_begin_first(struct thread *thread);

/* In a forked child: drops the parent's threads, and returns state for the calling one. */
struct thread *thread_forget_all(void);

/* Records the calling thread's name if it has changed. Safe in the signal handler. */
void thread_check_name(struct thread *thread);

/* Records the name, CPU clock and placement of every running thread. Safe in a signal handler. */
void thread_save_all_clocks(void);
