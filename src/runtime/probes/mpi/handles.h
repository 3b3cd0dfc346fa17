/* What the probe remembers about the program's handles. Any thread may use it.
 *
 * MPI frees a request inside the call that completes it, and another thread may be given the same
 * handle before the first has looked it up. So a handle may have several records, and a look-up
 * names the moment as of which it asks. */
#pragma once

#include "runtime/probes/mpi/sums.h"

enum mpi_kind {
    MPI_KIND_COMM,
    MPI_KIND_WINDOW,
    MPI_KIND_REQUEST,
    MPI_KIND_MESSAGE, /* matched by a probe, and not yet received */
    MPI_KIND_FILE,    /* in the middle of a split read */
};

/* A transfer, with what is still to be learned about it. */
struct mpi_operation {
    struct mpi_transfer transfer;
    enum mpi_awaited {
        MPI_AWAITS_NOTHING,
        MPI_AWAITS_MESSAGE, /* a status will give the received bytes, unless it is cancelled */
        MPI_AWAITS_READ,    /* a status will give the received bytes, and nothing else */
    } awaited;
    struct mpi_group *senders; /* if the status must give the source too; a record holds it */
};

struct mpi_record {
    struct mpi_group *group; /* for a communicator or a window; the rest is for the other kinds */
    struct mpi_operation operation;
    bool persistent, active;
    struct mpi_origin origin; /* of the call that made it active */
    uint64_t duration_ns;     /* of that call */

    /* The table's own. */
    enum mpi_kind kind;
    mpiabi_handle handle;
    uint64_t moment;
    struct mpi_record *next;
};

/* The table does without the cost of locks if threads take turns in MPI. */
enum mpi_threading {
    MPI_THREADS_UNKNOWN,
    MPI_THREADS_IN_TURN,
    MPI_THREADS_AT_ONCE,
};

/* Once threads may call at once, that holds. */
void mpi_records_expect(enum mpi_threading threading);

#define MPI_LATEST UINT64_MAX

extern _Atomic uint64_t mpi_records_added __attribute__((visibility("hidden")));

static inline uint64_t mpi_moment(void)
{
    return atomic_load_explicit(&mpi_records_added, memory_order_relaxed);
}

/* Stores a copy of all but the table's own fields. False if memory has run out. */
bool mpi_record_add(enum mpi_kind kind, mpiabi_handle handle, const struct mpi_record *contents);

/* The newest that had been added by `moment`, or NULL. It stays in place until it is removed. */
struct mpi_record *mpi_record_find(enum mpi_kind kind, mpiabi_handle handle, uint64_t moment);

void mpi_record_remove(struct mpi_record *record);
