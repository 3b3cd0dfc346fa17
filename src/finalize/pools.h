/* Threads too short to be sure of a sample. One that gets a sample also stands for those like it
 * that got none, so they put their CPU time into a pool, and their samples draw it out. A pool
 * outlives a process, so that short runs of one program are pooled too. A zeroed set is empty. */
#pragma once

#include "base/map.h"
#include "finalize/paths.h"

/* Threads are alike if all of this is. */
struct pools_kind {
    const char *program;
    uint32_t host;
    int32_t rank;
    struct paths_place routine;
};

struct pools_deposit {
    uint64_t cpu_ns;
    uint32_t thread;
    bool timed; /* the timeline had not ended */
};

struct pool {
    VECTOR(struct pools_deposit) deposits; /* that are not yet drawn */
    uint64_t cpu_ns;                       /* their sum */
    uint64_t weight_ns;                    /* of the samples that are about to draw */
    uint64_t allowance_ns;                 /* what they have yet to share */
};

struct pools {
    struct map numbers;
    VECTOR(struct pool) all;
};

void pools_deinit(struct pools *pools);

/* Adds the pool if it is new. Valid until the next call. */
struct pool *pools_find(struct pools *pools, const struct pools_kind *kind);

/* `weight_ns` is that of the thread's samples, for which pool_draw must follow. */
void pool_deposit(struct pool *pool, struct pools_deposit deposit, uint64_t weight_ns);

/* Takes out these samples' share of the pool, latest deposits first. `limit_ns` is the most that
 * all of the pool's `weight_ns` may stand for, and holds from the first of its draws to the last.
 */
uint64_t pool_draw(struct pool *pool, uint64_t weight_ns, uint64_t limit_ns);
