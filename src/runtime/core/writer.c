#include "runtime/core/writer.h"

#include <signal.h>

#include "runtime/core/process.h"

enum {
    RINGS_PER_SPOOL = 8,
    /* Ringing early keeps the blocks in use few, and so in the cache. */
    RING_MAX_BLOCKS = 256,
    /* A flood of events leaves this fraction of the blocks to samples. */
    RESERVE_DIVISOR = 8,
};

void writer_ring(void)
{
    if (process.collector_pid > 0 && kill(process.collector_pid, SPOOL_DOORBELL) < 0 &&
        errno == ESRCH)
        process.spool.header->state = RAW_STOPPED; /* nobody will read any more */
}

/* The lowest free block, which keeps the pages in use few. -1 if there is none. */
static int64_t claim_block(const struct spool *spool, uint32_t block_count)
{
    for (uint32_t first = 0; first < block_count; first += 64) {
        _Atomic uint64_t *word = &spool->blocks_busy[first / 64];
        for (uint64_t busy = *word; ~busy;) {
            uint32_t bit = __builtin_ctzll(~busy);
            if (first + bit >= block_count)
                return -1;
            if (atomic_compare_exchange_weak(word, &busy, busy | UINT64_C(1) << bit))
                return first + bit;
        }
    }
    return -1;
}

void writer_close(struct writer *writer)
{
    if (writer->block)
        atomic_store_explicit(&writer->block->closed, true, memory_order_release);
    *writer = (struct writer){0};
}

bool writer_take_block(struct writer *writer, bool urgent)
{
    const struct spool *spool = &process.spool;
    writer_close(writer);
    uint32_t reserve = urgent ? 0 : howmany(spool->block_count, RESERVE_DIVISOR);
    int64_t index = claim_block(spool, spool->block_count - reserve);
    if (index < 0)
        return false;
    writer->block = &spool->blocks[index];
    writer->data = spool->block_data + index * SPOOL_BLOCK_BYTES;
    uint64_t order = ++spool->header->blocks_taken;
    writer->block->order = order;
    if (order % MIN(howmany(spool->block_count, RINGS_PER_SPOOL), RING_MAX_BLOCKS) == 0)
        writer_ring();
    return true;
}

bool writer_add(struct writer *writer, const struct spool_record *record)
{
    bool fits = writer->block && writer->used_bytes + record->size_bytes <= SPOOL_BLOCK_BYTES;
    if (!fits && !writer_take_block(writer, true)) {
        process.spool.header->lost_records++;
        return false;
    }
    memcpy(writer->data + writer->used_bytes, record, record->size_bytes);
    writer->used_bytes += record->size_bytes;
    atomic_store_explicit(&writer->block->used_bytes, writer->used_bytes, memory_order_release);
    return true;
}

struct spool_text writer_add_text(const void *data, size_t size_bytes)
{
    const struct spool *spool = &process.spool;
    uint32_t offset = spool->header->text_used;
    do {
        if (offset + size_bytes > spool->text_bytes)
            return (struct spool_text){0};
    } while (
        !atomic_compare_exchange_weak(&spool->header->text_used, &offset, offset + size_bytes));
    memcpy(spool->text + offset, data, size_bytes);
    return (struct spool_text){offset, size_bytes};
}
