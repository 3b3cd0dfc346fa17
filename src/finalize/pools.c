#include "finalize/pools.h"

void pools_deinit(struct pools *pools)
{
    vector_for_each (pool, &pools->all)
        vector_deinit(&pool->deposits);
    vector_deinit(&pools->all);
    map_deinit(&pools->numbers);
}

struct pool *pools_find(struct pools *pools, const struct pools_kind *kind)
{
    CLEANUP(buffer_deinit) struct buffer key = {0};
    uint64_t numbers[] = {kind->host, kind->rank, kind->routine.module, kind->routine.address};
    buffer_add(&key, numbers, sizeof numbers);
    buffer_add_text(&key, kind->program);
    uint32_t number = map_add(&pools->numbers, key.data, key.size, NULL);
    vector_extend(&pools->all, number + 1);
    return &pools->all.items[number];
}

void pool_deposit(struct pool *pool, struct pools_deposit deposit, uint64_t weight_ns)
{
    vector_push(&pool->deposits, deposit);
    pool->cpu_ns += deposit.cpu_ns;
    pool->weight_ns += weight_ns;
}

uint64_t pool_draw(struct pool *pool, uint64_t weight_ns, uint64_t limit_ns)
{
    if (!pool->allowance_ns)
        pool->allowance_ns = MIN(pool->cpu_ns, limit_ns);
    double share = (double)weight_ns / (double)pool->weight_ns;
    uint64_t wanted_ns = weight_ns < pool->weight_ns
                             ? (uint64_t)((double)pool->allowance_ns * share)
                             : pool->allowance_ns;
    uint64_t drawn_ns = 0;
    while (drawn_ns < wanted_ns && pool->deposits.count) {
        struct pools_deposit *last = vector_last(&pool->deposits);
        uint64_t part_ns = MIN(wanted_ns - drawn_ns, last->cpu_ns);
        drawn_ns += part_ns;
        last->cpu_ns -= part_ns;
        pool->deposits.count -= !last->cpu_ns;
    }
    pool->cpu_ns -= drawn_ns;
    pool->allowance_ns -= drawn_ns;
    pool->weight_ns -= weight_ns;
    return drawn_ns;
}
