/* Work that is not the job's keeps its threads from their CPUs. */
#include "advice/pools.h"
#include "advice/rule.h"
#include "query/summary.h"

/* Daemons and the kernel take some of every machine. */
static const double LEAST_LOAD_OF_A_CPU = 0.1;

struct search {
    const struct advice_case *run;
    struct advice_finding worst;
};

/* Such a program expects to share its machine, and the kernel already gives it the freest CPU. */
static bool is_plain_serial(const struct store *store, const struct advice_pool *pool)
{
    return !*store->run.launcher && pool->node_busy_count <= 1 &&
           cpu_mask_is_within(&pool->node->available, &pool->mask);
}

static const char *action_for(const struct advice_case *run, const struct advice_pool *pool)
{
    if (strcmp(run->store->run.launcher, "Slurm") == 0)
        return "Ask for nodes of your own with sbatch --exclusive, and give job steps that run "
               "side by side CPUs of their own.";
    const struct query_node *node = pool->node;
    struct cpu_mask quiet = {0};
    for (size_t i = 0; i < node->cpu_count; i++) {
        const struct store_cpu *cpu = &node->cpus[i];
        if (cpu->available &&
            (double)cpu->outside_ns < LEAST_LOAD_OF_A_CPU * (double)node->host->load_span_ns)
            cpu_mask_add(&quiet, cpu->number);
    }
    if (cpu_mask_count(&quiet) >= pool->node_busy_count &&
        !cpu_mask_is_within(&quiet, &node->bindings))
        return "Bind the job to other CPUs, or leave it unbound: the node has enough quiet ones. "
               "Or stop the other work, which `top` shows.";
    return "Run on a node of your own, or stop the other work, which `top` shows.";
}

static void examine_pool(void *context, const struct advice_pool *pool)
{
    struct search *search = context;
    const struct advice_case *run = search->run;
    const struct store *store = run->store;
    const struct query_cpus *cpus = &pool->cpus;
    if (pool->outside_wait_s <= 0 || cpus->outside_s < LEAST_LOAD_OF_A_CPU * cpus->span_s ||
        is_plain_serial(store, pool))
        return;
    /* The others wait for the thread that is held up longest. */
    double all_ns = 0;
    vector_for_each (thread, &pool->threads)
        all_ns += (double)store->threads.items[*thread].preempted_ns;
    const struct store_thread *victim = &store->threads.items[pool->most_preempted];
    double part = MAX((double)victim->preempted_ns / all_ns, 1.0 / MAX(pool->busy_count, 1));
    double wait_s = part * pool->outside_wait_s;
    /* Spreading a crowded pool comes first, and shortens this wait too. */
    double gain_s =
        wait_s * cpus->count / MAX(MIN(pool->busy_count, pool->offered_cpus), cpus->count);
    if (gain_s <= search->worst.gain_s)
        return;
    int32_t rank = store->processes.items[victim->process].rank;
    search->worst = (struct advice_finding){
        .cause = "other programs use its CPUs",
        .evidence = arena_format(
            run->arena, "Work outside the job takes %.0f%% of %s, and keeps %s waiting for %s.",
            100 * cpus->outside_s / (cpus->span_s * cpus->count),
            advice_pool_text(store, pool, run->arena),
            rank >= 0 ? arena_format(run->arena, "rank %d", rank) : "a thread",
            advice_seconds(run->arena, wait_s)),
        .action = action_for(run, pool),
        .gain_s = gain_s,
    };
}

static int examine(const struct advice_case *run, struct error *error)
{
    (void)error;
    /* Ranks that were not profiled cannot be told from strangers. */
    if (query_count_ranks(run->store) < run->store->run.rank_count)
        return 0;
    struct search search = {run};
    advice_visit_pools(run->store, examine_pool, &search);
    if (search.worst.gain_s > 0)
        advice_add(run, search.worst);
    return 0;
}

const struct advice_rule advice_outside_load = {
    .id = "outside-load",
    .report = "affinity",
    .examine = examine,
};
