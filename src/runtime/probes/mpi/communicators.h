/* Names communicators in a trace, so that all members agree on a name without exchanging a word.
 *
 * A communicator's identity is a hash of its members and its lineage. Most are made by a collective
 * call on a parent, and their lineage is the parent's identity and that call's place among the
 * parent's collectives. The others count how often the same members have made one before. */
#pragma once

#include "runtime/probes/mpi/groups.h"

/* Its number in the process's events. The first use defines it, so its handle must be valid. */
uint32_t mpi_communicator_number(struct probe_thread *thread, struct mpi_group *group);

/* For the outcome of the parent's latest collective. MPI is not asked about `child`, which a
 * non-blocking call has not finished. */
void mpi_communicator_inherit(const struct mpi_group *parent, mpiabi_handle child);

/* For one that was made by its members alone. `occasion` tells concurrent calls apart, and must be
 * the same in all members. */
void mpi_communicator_found(struct probe_thread *thread, struct mpi_group *group,
                            uint64_t occasion);

/* The number of a duplicate that exists in the trace alone, and is otherwise like a child. */
uint32_t mpi_communicator_fork(struct probe_thread *thread, const struct mpi_group *parent);
