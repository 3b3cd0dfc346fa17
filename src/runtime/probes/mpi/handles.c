#include "runtime/probes/mpi/handles.h"

#include <sched.h>

enum {
    BUCKET_BITS = 12
};

/* MPI uses its handles again and again, so each bucket keeps its own spare records, and threads
 * share no lock. */
static struct bucket {
    atomic_bool locked;
    struct mpi_record *_Atomic newest;
    struct mpi_record *spare;
} buckets[1 << BUCKET_BITS];

_Atomic uint64_t mpi_records_added;
static _Atomic enum mpi_threading expected;

void mpi_records_expect(enum mpi_threading threading)
{
    enum mpi_threading before = expected;
    while (before < threading && !atomic_compare_exchange_weak(&expected, &before, threading))
        continue;
}

static bool is_shared(void)
{
    return atomic_load_explicit(&expected, memory_order_relaxed) != MPI_THREADS_IN_TURN;
}

uint64_t mpi_count_up(_Atomic uint64_t *counter, uint64_t step)
{
    if (is_shared())
        return atomic_fetch_add(counter, step) + step;
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed) + step;
    atomic_store_explicit(counter, value, memory_order_relaxed);
    return value;
}

static struct bucket *bucket_of(mpiabi_handle handle)
{
    return &buckets[handle * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

static void lock(struct bucket *bucket)
{
    while (is_shared() && atomic_exchange_explicit(&bucket->locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(struct bucket *bucket)
{
    atomic_store_explicit(&bucket->locked, false, memory_order_release);
}

static struct mpi_record *newest(struct bucket *bucket)
{
    return atomic_load_explicit(&bucket->newest, memory_order_relaxed);
}

static void set_newest(struct bucket *bucket, struct mpi_record *record)
{
    atomic_store_explicit(&bucket->newest, record, memory_order_relaxed);
}

struct mpi_record *mpi_record_add(enum mpi_kind kind, mpiabi_handle handle,
                                  const struct mpi_record *contents)
{
    struct bucket *bucket = bucket_of(handle);
    lock(bucket);
    struct mpi_record *record = bucket->spare;
    if (__builtin_expect(record != NULL, 1))
        bucket->spare = record->next;
    else
        record = probe_alloc(sizeof *record);
    if (record) {
        /* A larger copy becomes a string instruction, which is slow to start. */
        record->group = contents->group;
        record->operation.transfer = contents->operation.transfer;
        record->operation.awaited = contents->operation.awaited;
        record->operation.senders = contents->operation.senders;
        record->persistent = contents->persistent;
        record->active = contents->active;
        record->origin = contents->origin;
        record->duration_ns = contents->duration_ns;
        record->traced.communicator = 0;
        record->kind = kind;
        record->handle = handle;
        record->moment = mpi_count_up(&mpi_records_added, 1);
        record->next = newest(bucket);
        set_newest(bucket, record);
    }
    unlock(bucket);
    return record;
}

struct mpi_record *mpi_record_find(enum mpi_kind kind, mpiabi_handle handle, uint64_t moment)
{
    struct bucket *bucket = bucket_of(handle);
    if (!newest(bucket))
        return NULL;
    lock(bucket);
    struct mpi_record *record = newest(bucket);
    while (record && (record->handle != handle || record->kind != kind || record->moment > moment))
        record = record->next;
    unlock(bucket);
    return record;
}

void mpi_record_remove(struct mpi_record *record)
{
    struct bucket *bucket = bucket_of(record->handle);
    lock(bucket);
    struct mpi_record *before = NULL, *found = newest(bucket);
    for (; found && found != record; found = found->next)
        before = found;
    if (found) {
        if (before)
            before->next = record->next;
        else
            set_newest(bucket, record->next);
        record->next = bucket->spare;
        bucket->spare = record;
    }
    unlock(bucket);
}
