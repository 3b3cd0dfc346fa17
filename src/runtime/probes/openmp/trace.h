/* The regions and barrier waits of a trace. A region that began in a pause is left out whole. */
#pragma once

#include "runtime/probes/openmp/model.h"

/* A number for the run that begins now; 0 if it is not traced. */
uint64_t openmp_trace_new_run(const struct openmp_thread *thread);

/* Each of these is for a thread whose innermost scope has a `run`. */
void openmp_trace_join(struct openmp_thread *thread, uint32_t index);
void openmp_trace_enter_barrier(struct openmp_thread *thread);
void openmp_trace_leave_barrier(struct openmp_thread *thread, uint64_t time_ns);
void openmp_trace_close(struct openmp_thread *thread, uint64_t end_ns); /* the master's */
