/* Where threads may run and how long they wait for a CPU, and the process's peak of memory. It only
 * looks: no binding is ever changed. */
#pragma once

#include "runtime/core/writer.h"

struct thread;

struct placement {
    struct cpu_mask allowed; /* as last recorded */
    uint64_t start_ns;
};

/* In the thread itself, before its sampling starts and after it has stopped. */
void placement_begin(struct thread *thread, bool first_of_image);
void placement_end(struct thread *thread);

/* Records what is known of a running thread, from any thread. Safe in a signal handler. */
void placement_save(struct writer *writer, const struct thread *thread, pid_t tid);

/* The peak of this image alone. Safe in a signal handler. */
void placement_save_peak_memory(void);

/* Keeps the calling thread's binding and the peak of memory up to date, for a process that may be
 * killed at any moment. Returns the thread's CPU. For the sampler's signal handler. */
uint16_t placement_sample(struct thread *thread);
