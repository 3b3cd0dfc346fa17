/* What collectives move: the bytes of the caller's own buffers, whatever MPI's algorithm sends.
 * A call in place counts as the same call with two buffers. Arguments that MPI ignores at a rank
 * may hold anything, and are never looked at. */
#include "runtime/probes/mpi/communicators.h"
#include "runtime/probes/mpi/library.h"
#include "runtime/probes/mpi/operations.h"
#include "runtime/probes/mpi/shapes.h"

/* A buffer is a row of blocks, one for each peer. */
struct side {
    enum mpi_role buffer, count, counts, type, types;
};

static const struct side sending = {SEND_BUFFER, SEND_COUNT, SEND_COUNTS, SEND_TYPE, SEND_TYPES};
static const struct side receiving = {RECEIVE_BUFFER, RECEIVE_COUNT, RECEIVE_COUNTS, RECEIVE_TYPE,
                                      RECEIVE_TYPES};

static int64_t block_count(const struct mpi_call *call, const struct side *side, int block)
{
    if (!mpi_has(call, side->counts))
        return mpi_count(call, side->count);
    const void *counts = mpi_pointer(call, side->counts);
    return call->large_counts ? ((const int64_t *)counts)[block] : ((const int *)counts)[block];
}

static uint64_t block_bytes(const struct mpi_call *call, const struct side *side, int block)
{
    mpiabi_handle type =
        mpi_has(call, side->types)
            ? mpiabi_handle_at(&mpi_library.abi, mpi_pointer(call, side->types), (size_t)block)
            : mpi_handle(call, side->type);
    return mpi_bytes(block_count(call, side, block), type);
}

static uint64_t row_bytes(const struct mpi_call *call, const struct side *side, int blocks)
{
    if (!mpi_has(call, side->counts))
        return mpi_bytes(blocks * mpi_count(call, side->count), mpi_handle(call, side->type));
    bool mixed = mpi_has(call, side->types);
    uint64_t total = 0;
    for (int i = 0; i < blocks; i++)
        total += mixed ? block_bytes(call, side, i) : (uint64_t)block_count(call, side, i);
    return mixed ? total : mpi_bytes((int64_t)total, mpi_handle(call, side->type));
}

static bool is_in_place(const struct mpi_call *call, const struct side *side)
{
    return mpi_argument(call, side->buffer) == mpi_library.abi.in_place;
}

/* The caller's one block on `side`, which in place is part of its row on the other. */
static uint64_t own_bytes(const struct mpi_call *call, const struct mpi_group *group,
                          const struct side *side)
{
    const struct side *other = side == &sending ? &receiving : &sending;
    return is_in_place(call, side) ? block_bytes(call, other, group->rank)
                                   : block_bytes(call, side, 0);
}

static bool is_root(const struct mpi_call *call, const struct mpi_group *group)
{
    return mpi_int(call, ROOT) == (group->inter ? mpi_library.abi.root : group->rank);
}

/* Whether the root has a block for the caller. Between two groups, it has none for its own. */
static bool is_served(const struct mpi_call *call)
{
    return mpi_int(call, ROOT) >= 0;
}

struct bytes {
    uint64_t sent, received;
};

static struct bytes broadcast(const struct mpi_call *call, const struct mpi_group *group)
{
    if (is_root(call, group))
        return (struct bytes){.sent = block_bytes(call, &receiving, 0)};
    return (struct bytes){.received = is_served(call) ? block_bytes(call, &receiving, 0) : 0};
}

static struct bytes reduce(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){is_served(call) ? block_bytes(call, &receiving, 0) : 0,
                          is_root(call, group) ? block_bytes(call, &receiving, 0) : 0};
}

static struct bytes allreduce(const struct mpi_call *call, const struct mpi_group *group)
{
    (void)group;
    uint64_t size_bytes = block_bytes(call, &receiving, 0);
    return (struct bytes){size_bytes, size_bytes};
}

static struct bytes exclusive_scan(const struct mpi_call *call, const struct mpi_group *group)
{
    uint64_t size_bytes = block_bytes(call, &receiving, 0);
    return (struct bytes){size_bytes, group->rank ? size_bytes : 0};
}

static struct bytes reduce_scatter(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){row_bytes(call, &receiving, group->size),
                          block_bytes(call, &receiving, group->rank)};
}

static struct bytes gather(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){is_served(call) ? own_bytes(call, group, &sending) : 0,
                          is_root(call, group) ? row_bytes(call, &receiving, group->peer_count)
                                               : 0};
}

static struct bytes scatter(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){is_root(call, group) ? row_bytes(call, &sending, group->peer_count) : 0,
                          is_served(call) ? own_bytes(call, group, &receiving) : 0};
}

static struct bytes allgather(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){own_bytes(call, group, &sending),
                          row_bytes(call, &receiving, group->peer_count)};
}

static struct bytes alltoall(const struct mpi_call *call, const struct mpi_group *group)
{
    uint64_t received = row_bytes(call, &receiving, group->peer_count);
    if (is_in_place(call, &sending))
        return (struct bytes){received, received};
    return (struct bytes){row_bytes(call, &sending, group->peer_count), received};
}

static struct bytes neighbor_allgather(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){group->out_degree ? block_bytes(call, &sending, 0) : 0,
                          row_bytes(call, &receiving, group->in_degree)};
}

static struct bytes neighbor_alltoall(const struct mpi_call *call, const struct mpi_group *group)
{
    return (struct bytes){row_bytes(call, &sending, group->out_degree),
                          row_bytes(call, &receiving, group->in_degree)};
}

typedef struct bytes measurer(const struct mpi_call *call, const struct mpi_group *group);

/* `measure` is NULL for a call that moves no data. */
static bool describe(const struct mpi_call *call, struct mpi_operation *operation,
                     measurer *measure)
{
    if (!measure)
        return true;
    const struct mpi_group *group = mpi_group_of(MPI_KIND_COMM, mpi_handle(call, COMM));
    if (!group)
        return false;
    struct bytes bytes = measure(call, group);
    operation->transfer = (struct mpi_transfer){MPI_IN_BULK, .sent_bytes = bytes.sent,
                                                .received_bytes = bytes.received};
    return true;
}

#define SHAPE(name, measure, PATTERN)                                                         \
    static bool describe_##name(const struct mpi_call *call, struct mpi_operation *operation) \
    {                                                                                         \
        operation->collective = true;                                                         \
        operation->pattern = RAW_COLLECTIVE_##PATTERN;                                        \
        return describe(call, operation, measure);                                            \
    }                                                                                         \
    int mpi_##name(struct mpi_call *call)                                                     \
    {                                                                                         \
        return mpi_operate(call, describe_##name);                                            \
    }

SHAPE(barrier, NULL, BARRIER)
SHAPE(broadcast, broadcast, ONE_TO_ALL)
SHAPE(reduce, reduce, ALL_TO_ONE)
SHAPE(allreduce, allreduce, ALL_TO_ALL)
SHAPE(scan, allreduce, SCAN)
SHAPE(exclusive_scan, exclusive_scan, SCAN)
SHAPE(reduce_scatter, reduce_scatter, ALL_TO_ALL)
SHAPE(gather, gather, ALL_TO_ONE)
SHAPE(scatter, scatter, ONE_TO_ALL)
SHAPE(allgather, allgather, ALL_TO_ALL)
SHAPE(alltoall, alltoall, ALL_TO_ALL)
SHAPE(neighbor_allgather, neighbor_allgather, OTHER)
SHAPE(neighbor_alltoall, neighbor_alltoall, OTHER)
SHAPE(other_collective, NULL, OTHER)

static bool made_traced_communicator(const struct mpi_call *call, int result)
{
    return mpi_is_traced(call) && result == MPI_DONE &&
           mpi_handle_behind(call, NEW_COMM) != mpi_library.abi.comm_null;
}

int mpi_derive(struct mpi_call *call)
{
    int result = mpi_other_collective(call);
    const struct mpi_group *parent = made_traced_communicator(call, result)
                                         ? mpi_group_of(MPI_KIND_COMM, mpi_handle(call, COMM))
                                         : NULL;
    if (parent)
        mpi_communicator_inherit(parent, mpi_handle_behind(call, NEW_COMM));
    return result;
}

int mpi_found(struct mpi_call *call)
{
    int result = mpi_invoke(call);
    struct mpi_group *group = made_traced_communicator(call, result)
                                  ? mpi_group_of(MPI_KIND_COMM, mpi_handle_behind(call, NEW_COMM))
                                  : NULL;
    if (group)
        mpi_communicator_found(call->origin.thread, group, (uint32_t)mpi_int(call, SEND_TAG));
    return result;
}
