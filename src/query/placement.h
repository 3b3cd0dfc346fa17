/* The job as it lay on its nodes: what the `affinity` report, the summary and advice share. */
#pragma once

#include "base/cpu_mask.h"
#include "store/store.h"

/* Numbers of the store's threads. */
struct query_threads VECTOR_OF(uint32_t);

struct query_node {
    const struct store_host *host;
    const struct store_cpu *cpus;
    size_t cpu_count;
    struct query_threads threads;
    struct cpu_mask bindings; /* where any of its threads may run */
    struct cpu_mask all, available;
    bool has_topology;
};

/* One for each of the store's hosts. */
struct query_nodes VECTOR_OF(struct query_node);

struct query_nodes query_find_nodes(const struct store *store);
void query_nodes_deinit(struct query_nodes *nodes);

/* Some of a node's CPUs, taken together. */
struct query_cpus {
    uint32_t count;
    uint32_t core_count;                  /* without topology, each CPU counts as a core */
    struct cpu_mask numa_nodes, packages; /* their numbers; empty if unknown */
    /* Over the time that the load was measured, less pauses; all 0 if it was not. */
    double span_s, job_s, outside_s;
};

struct query_cpus query_sum_cpus(const struct store *store, const struct query_node *node,
                                 const struct cpu_mask *mask);

/* Whether it wanted a CPU for more of its life than a library's helper thread does. */
bool query_thread_is_busy(const struct store_thread *thread);

/* How many of these threads were busy side by side, for more than a moment. */
uint32_t query_count_busy(const struct store *store, const struct query_threads *threads);

/* The largest sum of peaks, over those of these threads' processes that lived at the same time. It
 * is an upper bound: the peaks need not coincide, and shared pages count in each. 0 if unknown. */
uint64_t query_peak_resident_bytes(const struct store *store, const struct query_threads *threads);

/* Says what is missing from the result's placement, and why. */
struct query_table;
void query_add_placement_notes(const struct store *store, const struct query_nodes *nodes,
                               struct query_table *table);
