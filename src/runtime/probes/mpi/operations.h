/* The life of a transfer, which is the same for messages, collectives, windows and files: a call
 * describes it; it starts then, or at each MPI_Start; and what it sends is summed as it starts,
 * what it receives as soon as that is known. */
#pragma once

#include "runtime/probes/mpi/handles.h"

/* Fills a zeroed operation from the arguments of a call that has succeeded. False if it cannot. */
typedef bool mpi_describer(const struct mpi_call *call, struct mpi_operation *operation);

/* The shape of every call that describes a transfer. Its roles tell whether it blocks. */
int mpi_operate(struct mpi_call *call, mpi_describer *describe);

/* For a persistent request's record, and the share of the call's time that it took. */
void mpi_operation_start(const struct mpi_call *call, struct mpi_record *record,
                         uint64_t duration_ns);

/* Sums what the record's operation has received, and removes it unless it is persistent. */
void mpi_operation_complete(const struct mpi_call *call, struct mpi_record *record,
                            const void *status);

/* Removes a record for which no status will come. */
void mpi_operation_abandon(const struct mpi_call *call, struct mpi_record *record);
