#include "runtime/probes/mpi/sums.h"

#include "base/macros.h"
#include "runtime/probes/mpi/groups.h"

/* The values of the three families, as store/facts.h describes them. */
enum {
    CALL_SENT_BYTES = RAW_SUM_COUNT + 1,
    CALL_RECEIVED_BYTES,
    CALL_UNSIZED_COUNT,

    SIZE_BYTES = RAW_SUM_COUNT + 1,

    PEER_STARTED = 0, /* a count, then bytes */
    PEER_ARRIVED = 2,
};

enum {
    RECENT_SITES = 8
};

/* A request may be completed by another thread than the one that posted it. */
static uint64_t *call_values(struct probe_thread *thread, struct mpi_origin origin)
{
    if (origin.thread == thread)
        return origin.row->values;
    return probe_row(thread, RAW_SUMS_MPI_CALLS, origin.stack, origin.key, 0, 0)->values;
}

/* A site mostly repeats its size and its peer, so the last rows of each site are tried first. */
static uint64_t *values_at(struct probe_thread *thread, struct mpi_origin origin, uint32_t family,
                           uint64_t first, uint64_t second)
{
    static __thread struct recent {
        const struct spool_row *of;
        struct spool_row *row;
    } recents[RECENT_SITES][2];
    struct recent *recent = &recents[(uintptr_t)origin.row / sizeof *origin.row % RECENT_SITES]
                                    [family == RAW_SUMS_MPI_SIZES];
    if (recent->of != origin.row || recent->row->keys[0] != first ||
        recent->row->keys[1] != second || recent->row->family != family)
        *recent =
            (struct recent){origin.row, probe_row(thread, family, origin.stack, first, second, 0)};
    return recent->row->values;
}

static void sum_size(struct probe_thread *thread, struct mpi_origin origin, uint64_t size_bytes,
                     uint64_t duration_ns)
{
    uint64_t bits = size_bytes ? 64 - __builtin_clzll(size_bytes) : 0;
    uint64_t *values = values_at(thread, origin, RAW_SUMS_MPI_SIZES, origin.key, bits);
    values[RAW_SUM_TIME_NS] += duration_ns;
    values[RAW_SUM_COUNT]++;
    values[SIZE_BYTES] += size_bytes;
}

static void sum_pair(struct probe_thread *thread, struct mpi_origin origin, mpi_peer sender,
                     mpi_peer receiver, size_t first_value, uint64_t size_bytes)
{
    uint64_t *values = values_at(thread, origin, RAW_SUMS_MPI_PEERS, sender, receiver);
    values[first_value]++;
    values[first_value + 1] += size_bytes;
}

void mpi_sum_transfer(const struct mpi_call *call, struct mpi_origin origin,
                      const struct mpi_transfer *transfer, uint64_t duration_ns)
{
    if (origin.row == &mpi_unread_row || !transfer->motions)
        return;
    struct probe_thread *thread = call->origin.thread;
    uint64_t *values = call_values(thread, origin);
    values[CALL_SENT_BYTES] += transfer->sent_bytes;
    values[CALL_RECEIVED_BYTES] += transfer->received_bytes;
    if (transfer->motions & MPI_IN_BULK) {
        sum_size(thread, origin, MAX(transfer->sent_bytes, transfer->received_bytes), duration_ns);
        return;
    }

    bool out = transfer->motions & MPI_SENDS, in = transfer->motions & ~MPI_SENDS;
    mpi_peer own = mpi_own_peer();
    if (out && in)
        duration_ns /= 2;
    if (out) {
        sum_size(thread, origin, transfer->sent_bytes, duration_ns);
        sum_pair(thread, origin, own, transfer->destination, PEER_STARTED, transfer->sent_bytes);
    }
    if (in) {
        sum_size(thread, origin, transfer->received_bytes, duration_ns);
        sum_pair(thread, origin, transfer->source, own,
                 transfer->motions & MPI_FETCHES ? PEER_STARTED : PEER_ARRIVED,
                 transfer->received_bytes);
    }
}

void mpi_sum_unsized(const struct mpi_call *call, struct mpi_origin origin)
{
    if (origin.row != &mpi_unread_row)
        call_values(call->origin.thread, origin)[CALL_UNSIZED_COUNT]++;
}
