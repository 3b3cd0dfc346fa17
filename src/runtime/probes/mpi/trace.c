#include "runtime/probes/mpi/trace.h"

#include "runtime/probes/mpi/communicators.h"
#include "runtime/probes/mpi/library.h"

static int64_t world_rank(mpi_peer peer)
{
    return (int64_t)peer - 1;
}

/* Reserves `count` places in the order of the process's postings, and returns the first. */
static uint64_t take_order(uint64_t count)
{
    static _Atomic uint64_t taken;
    return mpi_count_up(&taken, count) - count + 1;
}

static mpi_peer root_of(const struct mpi_call *call, struct mpi_group *group)
{
    if (!mpi_has(call, ROOT))
        return 0;
    int root = mpi_int(call, ROOT);
    return root == mpi_library.abi.root ? mpi_own_peer() : mpi_group_peer(group, root);
}

static void describe_collective(const struct mpi_call *call, const struct mpi_operation *operation,
                                struct mpi_group *group, struct mpi_traced *traced)
{
    traced->motions = MPI_IN_BULK;
    /* Between two groups, nobody need wait for the members of their own. */
    traced->pattern = group->inter ? RAW_COLLECTIVE_OTHER : operation->pattern;
    traced->root = root_of(call, group);
    traced->order = group->collective_count++;
    /* Members may start persistent collectives in different orders, so each is counted apart. */
    if (mpi_has(call, NEW_PERSISTENT)) {
        traced->communicator = mpi_communicator_fork(call->origin.thread, group);
        traced->order = 0;
    }
}

bool mpi_trace_describe(const struct mpi_call *call, const struct mpi_operation *operation,
                        struct mpi_traced *traced)
{
    if (call->matched) {
        *traced = call->matched->traced;
        traced->flags = mpi_has(call, NEW_REQUEST) ? RAW_MESSAGE_NONBLOCKING : 0;
        return traced->communicator;
    }
    struct mpi_group *group =
        mpi_has(call, COMM) ? mpi_group_of(MPI_KIND_COMM, mpi_handle(call, COMM)) : NULL;
    if (!group)
        return false;
    bool blocks = !mpi_has(call, NEW_REQUEST) && !mpi_has(call, NEW_PERSISTENT);
    *traced = (struct mpi_traced){
        .communicator = mpi_communicator_number(call->origin.thread, group),
        .motions = (uint8_t)(operation->transfer.motions | operation->unsized_motions),
        .flags = (uint8_t)((blocks ? 0 : RAW_MESSAGE_NONBLOCKING) |
                           (operation->synchronous ? RAW_MESSAGE_SYNCHRONOUS : 0)),
        .send_tag = mpi_int(call, SEND_TAG),
        .receive_tag = mpi_int(call, RECEIVE_TAG),
    };
    if (operation->collective)
        describe_collective(call, operation, group, traced);
    return traced->communicator;
}

void mpi_trace_start(const struct mpi_call *call, const struct mpi_operation *operation,
                     struct mpi_traced *traced)
{
    traced->pending = traced->motions != 0;
    traced->cancelling = false;
    if (call->matched) /* the probe that found the message has posted its receive */
        return;
    traced->posted_ns = call->start_ns;
    if (traced->motions & MPI_IN_BULK)
        return;
    traced->order = take_order(traced->motions == (MPI_SENDS | MPI_RECEIVES) ? 2 : 1);
    traced->send_is_logged = traced->motions & MPI_SENDS && mpi_is_logged(call);
    if (traced->send_is_logged)
        PROBE_LOG(call->origin.thread, SEND, 0, 0,
                  .send = {traced->communicator, world_rank(operation->transfer.destination),
                           traced->send_tag, operation->transfer.sent_bytes, traced->order,
                           traced->flags});
}

static uint64_t posted_ns(const struct mpi_call *call, const struct mpi_traced *traced)
{
    return traced->posted_ns == call->start_ns ? 0 : traced->posted_ns;
}

static void log_message_ends(const struct mpi_call *call, const struct mpi_transfer *moved,
                             const struct mpi_traced *traced, const void *status)
{
    struct probe_thread *thread = call->origin.thread;
    /* Not every MPI fills the status of a send that nobody tried to cancel. */
    bool cancelled = traced->cancelling && status && mpi_receipt(status).cancelled;
    unsigned flags = traced->flags | (cancelled ? RAW_MESSAGE_CANCELLED : 0);
    if (traced->send_is_logged && flags & RAW_MESSAGE_NONBLOCKING)
        PROBE_LOG(thread, SEND_END, 0, 0, .send_end = {traced->order, flags});
    if (!(traced->motions & MPI_RECEIVES))
        return;
    int tag =
        status && !cancelled ? mpiabi_status_tag(&mpi_library.abi, status) : traced->receive_tag;
    PROBE_LOG(thread, RECEIVE, 0, 0,
              .receive = {traced->communicator, cancelled ? -1 : world_rank(moved->source), tag,
                          cancelled ? 0 : moved->received_bytes,
                          traced->order + (traced->motions & MPI_SENDS ? 1 : 0), flags,
                          posted_ns(call, traced)});
}

void mpi_trace_complete(const struct mpi_call *call, const struct mpi_transfer *moved,
                        struct mpi_traced *traced, const void *status)
{
    if (!traced->pending)
        return;
    traced->pending = false;
    if (!(traced->motions & MPI_IN_BULK)) {
        if (mpi_is_logged(call))
            log_message_ends(call, moved, traced, status);
        return;
    }
    uint64_t sequence = traced->order++;
    if (mpi_is_logged(call))
        PROBE_LOG(call->origin.thread, COLLECTIVE, 0, 0,
                  .collective = {traced->communicator, sequence, traced->pattern,
                                 world_rank(traced->root), moved->sent_bytes, moved->received_bytes,
                                 posted_ns(call, traced)});
}
