/* The events of messages and collectives, in the three steps of an operation's life. Each step
 * follows the event of the call that takes it. While the collection is paused the steps log
 * nothing, but still keep count. */
#pragma once

#include "runtime/probes/mpi/handles.h"

/* Takes from the call what later steps need. False for an operation without a communicator. */
bool mpi_trace_describe(const struct mpi_call *call, const struct mpi_operation *operation,
                        struct mpi_traced *traced);

/* The other two are for an operation with a communicator. */
void mpi_trace_start(const struct mpi_call *call, const struct mpi_operation *operation,
                     struct mpi_traced *traced);

/* `moved` has the source and the size of what came. `status` is NULL if it would tell nothing. */
void mpi_trace_complete(const struct mpi_call *call, const struct mpi_transfer *moved,
                        struct mpi_traced *traced, const void *status);
