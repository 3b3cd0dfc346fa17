/* The processes behind a communicator or a window. They are looked up when a transfer first needs
 * them, so it does not matter how the handle was made. Any thread may use these. */
#pragma once

#include "runtime/probes/mpi/handles.h"

struct mpi_group {
    enum mpi_kind kind;
    mpiabi_handle handle;
    bool inter;
    int rank, size;            /* in the local group; 0 for a window */
    int peer_count;            /* the size of the remote group, if there is one */
    int in_degree, out_degree; /* of its topology */
    /* In a trace, from its first use. */
    _Atomic uint32_t number;
    _Atomic uint64_t identity;
    uint64_t collective_count; /* MPI makes threads take turns in these */

    _Atomic uint32_t holds;
    _Atomic uint32_t peers[]; /* 1 more than each mpi_peer, or 0 until it is needed */
};

/* The handle must be valid. NULL if memory has run out. */
struct mpi_group *mpi_group_of(enum mpi_kind kind, mpiabi_handle handle);

/* Call it before the handle is freed. */
void mpi_group_forget(enum mpi_kind kind, mpiabi_handle handle);

/* Between these, mpi_group_peer works even if the handle is freed. */
void mpi_group_hold(struct mpi_group *group);
void mpi_group_release(struct mpi_group *group);

/* `group` may be NULL. */
mpi_peer mpi_group_peer(struct mpi_group *group, int rank);
mpi_peer mpi_own_peer(void);

/* The world ranks of a communicator's local group and then of its remote one, with -1 for a process
 * that has none. The handle must be valid. The caller frees them. NULL if memory has run out. */
int *mpi_group_members(const struct mpi_group *group);
