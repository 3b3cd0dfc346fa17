/* Tells a loop that waits by polling from one that works between its polls, and gives the first
 * kind's whole time to the poll.
 *
 * A loop is a thread's fruitless polls, at any sites, with no other MPI call among them. It is
 * judged in stretches of a millisecond, by the CPU time that the thread used outside the polls. */
#pragma once

#include "runtime/probes/mpi/call.h"

/* Adds fruitless polls that were not timed, and the time that their row was given for them. */
void mpi_loop_add_skipped(uint64_t count, uint64_t time_ns);

/* Adds a timed poll that has been made. One that found something ends the loop. */
void mpi_loop_add_timed(const struct mpi_call *call, uint32_t stack, bool fruitless);
