#include "runtime/probes/mpi/intercept.h"

#include "runtime/core/probe_pause.h"
#include "runtime/probes/mpi/groups.h"
#include "runtime/probes/mpi/library.h"
#include "runtime/probes/mpi/polls.h"
#include "runtime/probes/mpi/shapes.h"
#include "runtime/probes/mpi/sums.h"

enum {
    /* An error class in every ABI: MPI_ERR_OTHER in most, MPI_ERR_INTERN in MPICH's. */
    MPI_FAILED = 16
};

struct spool_row mpi_unread_row;

static void forget_freed_group(const struct mpi_call *call)
{
    if (mpi_pointer(call, FREED_COMM))
        mpi_group_forget(MPI_KIND_COMM, mpi_handle_behind(call, FREED_COMM));
    if (mpi_pointer(call, FREED_WINDOW))
        mpi_group_forget(MPI_KIND_WINDOW, mpi_handle_behind(call, FREED_WINDOW));
}

__attribute__((noinline)) int mpi_intercept(struct mpi_entry *entry, mpi_word *words,
                                            struct probe_caller caller)
{
    const struct mpi_binding *binding = mpi_binding(entry, caller.return_address);
    if (!binding)
        binding = mpi_bind(entry, caller.return_address);
    if (!binding)
        return MPI_FAILED;
    struct mpi_call call = {entry->signature, binding->function, entry->large_counts, words};
    if (mpi_begin(&call, caller))
        return binding->shape(&call);
    /* A callback of the program's may free a communicator that we know. */
    if (binding->shape == mpi_free_group)
        forget_freed_group(&call);
    return mpi_forward(&call);
}

int mpi_timed(struct mpi_call *call)
{
    return mpi_invoke(call);
}

int mpi_overhead(struct mpi_call *call)
{
    return mpi_invoke(call);
}

/* A session has a thread level of its own. */
int mpi_session(struct mpi_call *call)
{
    mpi_records_expect(MPI_THREADS_AT_ONCE);
    return mpi_invoke(call);
}

/* Counted beforehand, since it is not meant to return. */
int mpi_abort(struct mpi_call *call)
{
    call->origin.row->values[RAW_SUM_COUNT]++;
    int result = mpi_invoke(call);
    call->origin.row->values[RAW_SUM_COUNT]--;
    return result;
}

int mpi_spawn(struct mpi_call *call)
{
    int result = mpi_invoke(call);
    if (result == MPI_DONE)
        probe_count_trouble(SPOOL_SPAWNED_MPI);
    return result;
}

/* The standard leaves the meaning of negative levels to each tool, and we give them none. */
int mpi_control(struct mpi_call *call)
{
    int result = mpi_invoke(call);
    if (mpi_int(call, LEVEL) >= 0)
        probe_set_paused(mpi_int(call, LEVEL) == 0);
    return result;
}

int mpi_poll(struct mpi_call *call)
{
    return mpi_invoke_poll(call);
}

int mpi_free_group(struct mpi_call *call)
{
    forget_freed_group(call);
    return mpi_invoke(call);
}

int mpi_unsized(struct mpi_call *call)
{
    mpi_sum_unsized(call, call->origin);
    return mpi_invoke(call);
}
