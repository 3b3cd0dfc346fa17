#include "runtime/probes/mpi/communicators.h"

#include <stdlib.h>

#include "base/hash.h"
#include "runtime/core/probe_events.h"
#include "runtime/probes/mpi/library.h"

/* Lineages of the communicators whose making we do not see. */
enum {
    LINEAGE_UNKNOWN,
    LINEAGE_WORLD,
};

static uint64_t mix(uint64_t first, uint64_t second)
{
    return hash_number(hash_number(first) + second + 1);
}

static int remote_size(const struct mpi_group *group)
{
    return group->inter ? group->peer_count : 0;
}

/* A sum, because the two sides of an intercommunicator see its groups in opposite order. */
static uint64_t hash_members(const struct mpi_group *group, const int *members)
{
    return hash_bytes(members, (size_t)group->size * sizeof *members, 0) +
           hash_bytes(members + group->size, (size_t)remote_size(group) * sizeof *members, 0);
}

static void log_members(struct probe_thread *thread, uint32_t number, const int *members, int count)
{
    for (int first = 0, end; first < count; first = end) {
        int stride = first + 1 < count ? members[first + 1] - members[first] : 0;
        for (end = first + 1; end < count && members[end] - members[end - 1] == stride;)
            end++;
        PROBE_LOG(thread, MEMBERS, 0, 0,
                  .members = {number, members[first], stride, (uint64_t)(end - first)});
    }
}

static uint32_t define(struct probe_thread *thread, const struct mpi_group *group,
                       const int *members, uint64_t identity)
{
    static _Atomic uint32_t defined_count;
    uint32_t number = ++defined_count;
    PROBE_LOG(
        thread, COMMUNICATOR, 0, 0,
        .communicator = {number, identity, (uint64_t)group->size, (uint64_t)remote_size(group)});
    log_members(thread, number, members, group->size);
    log_members(thread, number, members + group->size, remote_size(group));
    return number;
}

static uint64_t lineage_of(const struct mpi_group *group)
{
    if (group->handle == mpi_library.abi.comm_world)
        return LINEAGE_WORLD;
    const struct mpi_record *record = mpi_record_find(MPI_KIND_LINEAGE, group->handle, MPI_LATEST);
    return record ? record->lineage : LINEAGE_UNKNOWN;
}

/* Threads that come here at once each define a number, and all of those have one identity. */
__attribute__((noinline)) static void introduce(struct probe_thread *thread,
                                                struct mpi_group *group)
{
    int *members = mpi_group_members(group);
    if (!members)
        return;
    group->identity = mix(lineage_of(group), hash_members(group, members));
    group->number = define(thread, group, members, group->identity);
    free(members);
}

uint32_t mpi_communicator_number(struct probe_thread *thread, struct mpi_group *group)
{
    if (__builtin_expect(!group->number, 0))
        introduce(thread, group);
    return group->number;
}

static uint64_t latest_lineage(const struct mpi_group *parent)
{
    return mix(parent->identity, parent->collective_count);
}

void mpi_communicator_inherit(const struct mpi_group *parent, mpiabi_handle child)
{
    mpi_record_add(MPI_KIND_LINEAGE, child,
                   &(struct mpi_record){.lineage = latest_lineage(parent)});
}

void mpi_communicator_found(struct probe_thread *thread, struct mpi_group *group, uint64_t occasion)
{
    int *members = mpi_group_members(group);
    if (!members)
        return;
    uint64_t founders = mix(occasion, hash_members(group, members));
    struct mpi_record *last = mpi_record_find(MPI_KIND_FOUNDERS, founders, MPI_LATEST);
    if (last)
        last->lineage++;
    else
        mpi_record_add(MPI_KIND_FOUNDERS, founders, &(struct mpi_record){0});
    group->identity = mix(founders, last ? last->lineage : 0);
    group->number = define(thread, group, members, group->identity);
    free(members);
}

__attribute__((noinline)) uint32_t mpi_communicator_fork(struct probe_thread *thread,
                                                         const struct mpi_group *parent)
{
    int *members = mpi_group_members(parent);
    uint32_t number = members ? define(thread, parent, members, latest_lineage(parent)) : 0;
    free(members);
    return number;
}
