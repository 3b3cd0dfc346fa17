#include "runtime/probes/mpi/groups.h"

#include <stdlib.h>

#include "base/macros.h"
#include "runtime/probes/mpi/library.h"

/* Never freed, so it needs no holds. */
static struct mpi_group *_Atomic world;

/* MPI fills a handle of either width. */
union handle_space {
    uint32_t narrow;
    uintptr_t wide;
};

static mpiabi_handle handle_in(const union handle_space *space)
{
    return mpi_library.abi.handle_bytes == sizeof space->narrow ? space->narrow : space->wide;
}

/* MPI's own group of the peers, for the caller to free. */
static bool get_peers(const struct mpi_group *group, union handle_space *peers)
{
    if (group->kind == MPI_KIND_WINDOW)
        return mpi_library.window_group(group->handle, peers) == MPI_DONE;
    if (group->inter)
        return mpi_library.comm_remote_group(group->handle, peers) == MPI_DONE;
    return mpi_library.comm_group(group->handle, peers) == MPI_DONE;
}

static void find_degrees(struct mpi_group *group)
{
    const struct mpiabi *abi = &mpi_library.abi;
    int topology = abi->undefined, unused;
    mpi_library.topology(group->handle, &topology);
    if (topology == abi->cart) {
        mpi_library.cart_dimensions(group->handle, &group->in_degree);
        group->out_degree = group->in_degree *= 2;
    } else if (topology == abi->graph) {
        mpi_library.graph_degree(group->handle, group->rank, &group->in_degree);
        group->out_degree = group->in_degree;
    } else if (topology == abi->dist_graph) {
        mpi_library.dist_graph_degrees(group->handle, &group->in_degree, &group->out_degree,
                                       &unused);
    }
}

static struct mpi_group *create(enum mpi_kind kind, mpiabi_handle handle)
{
    struct mpi_group head = {kind, handle, .holds = 1};
    if (kind == MPI_KIND_COMM) {
        int inter = 0;
        mpi_library.comm_test_inter(handle, &inter);
        mpi_library.comm_rank(handle, &head.rank);
        mpi_library.comm_size(handle, &head.size);
        head.inter = inter;
        head.peer_count = head.size;
        if (!inter)
            find_degrees(&head);
    }
    union handle_space peers;
    if ((kind == MPI_KIND_WINDOW || head.inter) && get_peers(&head, &peers)) {
        mpi_library.group_size(handle_in(&peers), &head.peer_count);
        mpi_library.group_free(&peers);
    }
    struct mpi_group *group = calloc(1, sizeof head + (size_t)head.peer_count * sizeof(mpi_peer));
    if (group)
        *group = head;
    return group;
}

__attribute__((noinline)) static struct mpi_group *meet_world(void)
{
    int initialized = 0, level = mpi_library.abi.thread_multiple;
    mpi_library.initialized(&initialized);
    if (!initialized)
        return NULL;
    mpi_library.thread_level(&level);
    mpi_records_expect(level < mpi_library.abi.thread_multiple ? MPI_THREADS_IN_TURN
                                                               : MPI_THREADS_AT_ONCE);
    struct mpi_group *group = create(MPI_KIND_COMM, mpi_library.abi.comm_world);
    if (!atomic_compare_exchange_strong(&world, &(struct mpi_group *){NULL}, group))
        free(group);
    return world;
}

/* NULL in a program that has sessions but no world. */
static struct mpi_group *world_group(void)
{
    struct mpi_group *group = world;
    return group ? group : meet_world();
}

__attribute__((noinline)) static struct mpi_group *meet(enum mpi_kind kind, mpiabi_handle handle)
{
    struct mpi_group *group = create(kind, handle);
    if (group && !mpi_record_add(kind, handle, &(struct mpi_record){.group = group})) {
        free(group);
        return NULL;
    }
    return group;
}

struct mpi_group *mpi_group_of(enum mpi_kind kind, mpiabi_handle handle)
{
    if (kind == MPI_KIND_COMM && handle == mpi_library.abi.comm_world)
        return world_group();
    const struct mpi_record *record = mpi_record_find(kind, handle, MPI_LATEST);
    return record ? record->group : meet(kind, handle);
}

/* Frees `members`. A process outside the world gets a negative rank, or keeps what it had. */
static void to_world(union handle_space *members, int count, const int *ranks, int *world_ranks)
{
    union handle_space everyone;
    if (world_group() && get_peers(world, &everyone)) {
        mpi_library.translate_ranks(handle_in(members), count, ranks, handle_in(&everyone),
                                    world_ranks);
        mpi_library.group_free(&everyone);
    }
    mpi_library.group_free(members);
}

/* Translating every rank at once would take time in the square of their number. */
__attribute__((noinline)) static mpi_peer translate(const struct mpi_group *group, int rank)
{
    int world_rank = -1;
    union handle_space peers;
    if (get_peers(group, &peers))
        to_world(&peers, 1, &rank, &world_rank);
    return world_rank < 0 ? 0 : (mpi_peer)world_rank + 1;
}

int *mpi_group_members(const struct mpi_group *group)
{
    int count = group->size + (group->inter ? group->peer_count : 0);
    int *members = calloc(2 * (size_t)count, sizeof *members);
    if (!members)
        return NULL;
    int *ranks = members + count;
    for (int i = 0; i < count; i++) {
        ranks[i] = i;
        members[i] = group == world ? i : -1;
    }
    union handle_space side;
    if (group != world && mpi_library.comm_group(group->handle, &side) == MPI_DONE)
        to_world(&side, group->size, ranks, members);
    if (group->inter && get_peers(group, &side))
        to_world(&side, group->peer_count, ranks, members + group->size);
    for (int i = 0; i < count; i++)
        members[i] = MAX(members[i], -1);
    return members;
}

mpi_peer mpi_group_peer(struct mpi_group *group, int rank)
{
    if (!group || rank < 0 || rank >= group->peer_count)
        return 0;
    if (group == world)
        return (mpi_peer)rank + 1;
    if (!group->peers[rank])
        group->peers[rank] = translate(group, rank) + 1;
    return group->peers[rank] - 1;
}

mpi_peer mpi_own_peer(void)
{
    const struct mpi_group *group = world_group();
    return group ? (mpi_peer)group->rank + 1 : 0;
}

void mpi_group_hold(struct mpi_group *group)
{
    if (group != world)
        group->holds++;
}

void mpi_group_release(struct mpi_group *group)
{
    if (group != world && !--group->holds)
        free(group);
}

void mpi_group_forget(enum mpi_kind kind, mpiabi_handle handle)
{
    struct mpi_record *lineage =
        kind == MPI_KIND_COMM ? mpi_record_find(MPI_KIND_LINEAGE, handle, MPI_LATEST) : NULL;
    if (lineage)
        mpi_record_remove(lineage);
    /* Threads that met it at the same time have each added a record. */
    for (struct mpi_record *record; (record = mpi_record_find(kind, handle, MPI_LATEST));) {
        struct mpi_group *group = record->group;
        mpi_record_remove(record);
        /* A receive from any source is still open, and this is the last chance to ask. */
        for (int rank = 0; group->holds > 1 && rank < group->peer_count; rank++)
            mpi_group_peer(group, rank);
        mpi_group_release(group);
    }
}
