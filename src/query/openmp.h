/* OpenMP regions, and how the threads of a result spent their time in and around them. */
#pragma once

#include "query/scope.h"

/* The metrics of query_openmp_family. */
enum {
    QUERY_REGION_ELAPSED,
    QUERY_REGION_INSTANCES,
    QUERY_REGION_IMBALANCE,
    QUERY_REGION_GAIN,
    QUERY_REGION_LOCKS,
    QUERY_REGION_TASKS,
};

extern const struct query_family query_openmp_family;
extern const struct query_grouping query_by_region;

/* The function that was made of the body of the point's region; 0 if it is unknown. */
uint32_t query_region_body(const struct query_point *point);

/* parent$omp$parallel@FILE:LINE, as far as the code's symbols allow. */
const char *query_region_name(const struct query_point *point, struct arena *arena);

/* 1, with a note in the table, if some regions were only counted; else 0, or -1. */
int query_openmp_note_unmeasured(const struct store *store, struct query_table *table,
                                 struct error *error);

/* All 0 for a thread that was in no team. Its idle time is the rest of its process's life, unless
 * it is a master, which then runs the serial code. Time in MPI is not told apart here. */
struct query_openmp_thread {
    uint64_t team_ns; /* in regions; the next four add up to it */
    uint64_t useful_ns, imbalance_ns, lock_ns, late_ns;
    uint64_t master_ns; /* in the outermost regions that it opened */
    uint64_t gain_ns;   /* its part of the Potential Gain of outermost regions */
};

/* All 0 for a process that opened no region. */
struct query_openmp_process {
    uint32_t master;       /* the thread that spent the most time in regions of its own */
    uint32_t thread_count; /* that were in any team */
    uint64_t parallel_ns;  /* that thread's master_ns */
    uint64_t serial_ns;    /* the rest of the process's life, less pauses */
    uint64_t gain_ns;      /* the Potential Gain of its outermost regions, at most parallel_ns */
    double team_size;      /* the mean, over parallel_ns */
};

struct query_openmp_times {
    VECTOR(struct query_openmp_thread) threads;    /* by the store's numbers; */
    VECTOR(struct query_openmp_process) processes; /* both empty if no region was measured */
};

/* Fills zeroed times for the whole run. The caller deinits them, on failure too. */
int query_openmp_times(const struct store *store, struct query_openmp_times *times,
                       struct error *error);
void query_openmp_times_deinit(struct query_openmp_times *times);

/* A flag for each stack that lies inside a region: any, or the one of this point if it is not NULL.
 * The caller frees them. NULL on failure. */
bool *query_stacks_in_region(const struct query_scope *scope, const struct query_point *region,
                             struct error *error);
