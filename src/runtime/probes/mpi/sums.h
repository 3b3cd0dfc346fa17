/* Adds what calls have moved to the thread's sums: by call, by size and by pair of ranks. */
#pragma once

#include "runtime/probes/mpi/call.h"

/* 1 more than a rank in MPI_COMM_WORLD; 0 for a process that has none, or is unknown. */
typedef uint32_t mpi_peer;

enum mpi_motion {
    MPI_SENDS = 1 << 0,    /* a message to `destination` */
    MPI_RECEIVES = 1 << 1, /* a message that `source` has sent */
    MPI_FETCHES = 1 << 2,  /* a message from `source`, which takes no part */
    MPI_IN_BULK = 1 << 3,  /* data that is no one peer's: a collective's, or a file's */
};

struct mpi_transfer {
    unsigned motions;
    mpi_peer destination, source;
    uint64_t sent_bytes, received_bytes;
};

/* `duration_ns` is the time that the origin spent on it. */
void mpi_sum_transfer(const struct mpi_call *call, struct mpi_origin origin,
                      const struct mpi_transfer *transfer, uint64_t duration_ns);

/* For a call whose bytes cannot be known. */
void mpi_sum_unsized(const struct mpi_call *call, struct mpi_origin origin);
