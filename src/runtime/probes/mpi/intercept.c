/* The path that every call takes, and the shapes of those that move no data. */
#include "runtime/probes/mpi/bind.h"
#include "runtime/probes/mpi/groups.h"
#include "runtime/probes/mpi/library.h"
#include "runtime/probes/mpi/polls.h"
#include "runtime/probes/mpi/shapes.h"
#include "runtime/probes/mpi/sums.h"

enum {
    /* An error class in every ABI: MPI_ERR_OTHER in most, MPI_ERR_INTERN in MPICH's. */
    MPI_FAILED = 16
};

/* While the collection is paused, calls still make and end requests. Their sums go here. */
static struct spool_row unread_row;

static void forget_freed_group(const struct mpi_call *call)
{
    if (mpi_pointer(call, FREED_COMM))
        mpi_group_forget(MPI_KIND_COMM, mpi_handle_behind(call, FREED_COMM));
    if (mpi_pointer(call, FREED_WINDOW))
        mpi_group_forget(MPI_KIND_WINDOW, mpi_handle_behind(call, FREED_WINDOW));
}

/* For calls that MPI or another tool makes on the program's behalf. A callback of the program's
 * may be among them, and free a communicator that we know. */
__attribute__((noinline)) static int pass_on(const struct mpi_binding *binding, mpi_word *words)
{
    if (binding->shape == mpi_free_group)
        forget_freed_group(&(struct mpi_call){binding, words});
    return mpi_forward(binding, words);
}

int mpi_intercept(struct mpi_entry *entry, mpi_word *words, struct probe_caller caller)
{
    const struct mpi_binding *binding = mpi_binding(entry, caller.return_address);
    if (!binding)
        return MPI_FAILED;
    struct probe_thread *thread = probe_thread_even_paused();
    if (!thread || probe_is_inside(thread))
        return pass_on(binding, words);

    struct probe_site *site = probe_site(thread, binding->label, caller);
    struct spool_row *row = site->row;
    bool counted = atomic_load_explicit(thread->state, memory_order_relaxed) == RAW_RUNNING;
    if (!counted)
        row = &unread_row;
    else if (!row)
        row = probe_site_row(thread, site, RAW_SUMS_MPI_CALLS, site->key, 0, 0);
    struct mpi_call call = {binding, words, thread, site, row, {site->stack, site->key, counted}};
    return binding->shape(&call);
}

int mpi_invoke(struct mpi_call *call)
{
    struct probe_call timed;
    probe_enter(&timed, call->thread, call->site, call->row);
    int result = mpi_forward(call->binding, call->words);
    call->duration_ns = probe_leave(&timed) - timed.start_ns;
    return result;
}

int mpi_timed(struct mpi_call *call)
{
    return mpi_invoke(call);
}

int mpi_overhead(struct mpi_call *call)
{
    return mpi_invoke(call);
}

/* Counted beforehand, since it is not meant to return. */
int mpi_abort(struct mpi_call *call)
{
    call->row->values[RAW_SUM_COUNT]++;
    int result = mpi_invoke(call);
    call->row->values[RAW_SUM_COUNT]--;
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
    mpi_sum_unsized(call->thread, call->origin);
    return mpi_invoke(call);
}
