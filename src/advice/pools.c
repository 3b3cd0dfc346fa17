#include "advice/pools.h"

#include "base/map.h"

enum {
    LIST_MAX_LENGTH = 20
};

struct member {
    uint32_t thread, binding;
};

struct candidates {
    struct map numbers;
    VECTOR(struct cpu_mask) masks;
    VECTOR(struct member) members;
};

static uint32_t add_mask(struct candidates *candidates, const struct cpu_mask *mask)
{
    bool added;
    uint32_t number = map_add(&candidates->numbers, mask, sizeof *mask, &added);
    if (added)
        vector_push(&candidates->masks, *mask);
    return number;
}

static void find_candidates(struct candidates *candidates, const struct store *store,
                            const struct query_node *node)
{
    vector_for_each (number, &node->threads) {
        const struct store_thread *thread = &store->threads.items[*number];
        struct cpu_mask allowed = cpu_mask_parse(thread->allowed_cpus);
        if (query_thread_is_busy(thread) && cpu_mask_count(&allowed))
            vector_push(&candidates->members,
                        (struct member){*number, add_mask(candidates, &allowed)});
    }
    VECTOR(struct cpu_mask) cores = {0};
    for (size_t i = 0; i < node->cpu_count; i++) {
        uint32_t core = (uint32_t)node->cpus[i].core;
        if (core >= CPU_MASK_BITS)
            continue;
        vector_extend(&cores, core + 1);
        cpu_mask_add(&cores.items[core], node->cpus[i].number);
    }
    vector_for_each (core, &cores) {
        if (cpu_mask_count(core) > 1)
            add_mask(candidates, core);
    }
    vector_deinit(&cores);
}

/* Under srun the cpuset is what was asked for, and can grow. */
static void find_offer(struct advice_pool *pool, const struct store *store)
{
    const struct query_node *node = pool->node;
    bool can_ask = strcmp(store->run.launcher, "Slurm") == 0;
    struct query_cpus offer = query_sum_cpus(store, node, can_ask ? &node->all : &node->available);
    uint32_t rivals = MAX(MAX(pool->node_busy_count, pool->busy_count), 1);
    pool->offered_cpus = MAX(offer.count * pool->busy_count / rivals, pool->cpus.count);
    pool->offered_cores = MAX(offer.core_count * pool->busy_count / rivals, pool->cpus.core_count);
}

static void weigh(struct advice_pool *pool, const struct store *store)
{
    pool->cpus = query_sum_cpus(store, pool->node, &pool->mask);
    pool->busy_count = query_count_busy(store, &pool->threads);
    pool->most_preempted = pool->threads.items[0];
    double wait_s = 0;
    vector_for_each (number, &pool->threads) {
        const struct store_thread *thread = &store->threads.items[*number];
        pool->cpu_s += (double)thread->cpu_ns / 1e9;
        pool->longest_cpu_s = MAX(pool->longest_cpu_s, (double)thread->cpu_ns / 1e9);
        wait_s += (double)thread->preempted_ns / 1e9;
        if (thread->preempted_ns > store->threads.items[pool->most_preempted].preempted_ns)
            pool->most_preempted = *number;
    }
    double outside_s = pool->cpus.outside_s;
    if (pool->busy_count > pool->cpus.count)
        pool->own_wait_s = pool->cpu_s * MAX(wait_s - outside_s, 0) / (pool->cpu_s + outside_s);
    /* Any wait beyond what the load can explain is for the job's threads of other pools. */
    double ready_per_cpu = MAX((double)pool->busy_count / pool->cpus.count, 1);
    pool->outside_wait_s = MIN(wait_s - pool->own_wait_s, ready_per_cpu * outside_s);
}

static void visit_node(const struct store *store, const struct query_node *node,
                       void (*visit)(void *context, const struct advice_pool *pool), void *context)
{
    struct candidates candidates = {0};
    find_candidates(&candidates, store, node);
    uint32_t busy_count = query_count_busy(store, &node->threads);
    vector_for_each (mask, &candidates.masks) {
        struct advice_pool pool = {node, busy_count, *mask};
        vector_for_each (member, &candidates.members) {
            if (cpu_mask_is_within(&candidates.masks.items[member->binding], mask))
                vector_push(&pool.threads, member->thread);
        }
        if (pool.threads.count) {
            weigh(&pool, store);
            find_offer(&pool, store);
            visit(context, &pool);
        }
        vector_deinit(&pool.threads);
    }
    map_deinit(&candidates.numbers);
    vector_deinit(&candidates.masks);
    vector_deinit(&candidates.members);
}

void advice_visit_pools(const struct store *store,
                        void (*visit)(void *context, const struct advice_pool *pool), void *context)
{
    CLEANUP(query_nodes_deinit) struct query_nodes nodes = query_find_nodes(store);
    vector_for_each (node, &nodes)
        visit_node(store, node, visit, context);
}

const char *advice_pool_text(const struct store *store, const struct advice_pool *pool,
                             struct arena *arena)
{
    CLEANUP(buffer_deinit) struct buffer list = {0};
    cpu_mask_add_text(&list, &pool->mask);
    const char *cpus =
        list.size > LIST_MAX_LENGTH
            ? arena_format(arena, "%u CPUs", pool->cpus.count)
            : arena_format(arena, "CPU%s %s", pool->cpus.count > 1 ? "s" : "", buffer_text(&list));
    return store->hosts.count > 1 ? arena_format(arena, "%s of %s", cpus, pool->node->host->name)
                                  : cpus;
}
