/* Who made the job's threads wait for a CPU: they themselves, or others.
 *
 * A pool is a set of a node's CPUs, with the busy threads that cannot leave it. Say that these used
 * C of CPU time and waited P for a CPU, while other work used X there. If m of the threads are
 * ready for each CPU, they wait (m - 1) C for each other and m X for the others. So the wait for
 * each other is C (P - X) / (C + X), whatever the others' priority. Other work that ran while the
 * job slept makes this too small, never too large. */
#pragma once

#include "base/arena.h"
#include "query/placement.h"

struct advice_pool {
    const struct query_node *node;
    uint32_t node_busy_count;
    struct cpu_mask mask;
    struct query_cpus cpus;
    uint32_t offered_cpus, offered_cores; /* its fair part of the node, and no less than it has */
    struct query_threads threads;
    uint32_t busy_count;     /* side by side */
    uint32_t most_preempted; /* a thread */
    double cpu_s, longest_cpu_s;
    double own_wait_s, outside_wait_s; /* summed over its threads */
};

/* Calls `visit` with each pool: every binding of a busy thread, and every core that has several
 * CPUs. The pool lasts for that call. */
void advice_visit_pools(const struct store *store,
                        void (*visit)(void *context, const struct advice_pool *pool),
                        void *context);

/* "CPU 3" or "CPUs 0-3", with the host if the job has several. */
const char *advice_pool_text(const struct store *store, const struct advice_pool *pool,
                             struct arena *arena);
