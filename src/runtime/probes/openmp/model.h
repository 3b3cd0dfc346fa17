/* What happens in an OpenMP program, whichever runtime tells of it.
 *
 *     master:  open - join - ... - arrive - close
 *     worker:         join - ... - arrive
 *
 * Between joining and arriving at the last barrier a thread may wait, open regions of its own and
 * run tasks; it runs tasks while it waits too. No runtime says in time when a worker leaves the
 * last barrier, so the master ends every member's wait as it closes the region. */
#pragma once

#include "raw/sums.h"
#include "runtime/core/probe.h"

/* X(name, its Wait Kind or NULL, the frame for its samples, their kind) */
#define OPENMP_WAITS(X)                                        \
    X(BARRIER, "OpenMP Barrier", "[OpenMP barrier]", SPIN)     \
    X(TASK_WAIT, "OpenMP Taskwait", "[OpenMP taskwait]", SPIN) \
    X(ORDERED, "OpenMP Ordered", "[OpenMP ordered]", SPIN)     \
    X(CRITICAL, "OpenMP Critical", "[OpenMP critical]", SPIN)  \
    X(ATOMIC, "OpenMP Atomic", "[OpenMP atomic]", SPIN)        \
    X(LOCK, "OpenMP Lock", "[OpenMP lock]", SPIN)              \
    X(TASK_CREATION, NULL, "[OpenMP task creation]", OVERHEAD) \
    X(FORK, NULL, "[OpenMP fork]", OVERHEAD)                   \
    X(IDLE, NULL, "[OpenMP idle]", SPIN)

#define OPENMP_WAIT_NAME(name, kind, frame, time_kind) OPENMP_##name,
enum openmp_wait_kind {
    OPENMP_WAITS(OPENMP_WAIT_NAME) OPENMP_WAIT_KIND_COUNT
};

struct openmp_labels {
    struct probe_label kind, frame;
};

extern struct openmp_labels openmp_labels[OPENMP_WAIT_KIND_COUNT];

/* The values of the two families, as store/facts.h describes them. */
enum {
    OPENMP_IMBALANCE_NS = 2,
    OPENMP_GAIN_NS,
    OPENMP_LOCK_NS,
    OPENMP_TASK_COUNT,
    OPENMP_LATE_NS = 2,
    OPENMP_UNMEASURED = 2, /* the second key */
};

enum {
    OPENMP_BENCH_SEATS = 64,
    OPENMP_BENCHES = 256,
    OPENMP_KNOWN_REGIONS = 64,
};

/* What a member leaves for the master, which then needs nothing else of a thread that may have
 * ended. It is one cache line: a region costs one transfer of it for each worker. */
struct openmp_seat {
    uint32_t instance, team_row_number;
    uint64_t joined_ns;
    uint64_t waiting_since_ns; /* at the last barrier; 0 before it */
    struct spool_row *region_row, *team_row, *barrier_row;
    struct spool_post *post, *span; /* no span if the thread was in a team already */
};

/* One instance of a region. It belongs to its master, which uses it again for the next. */
struct openmp_region {
    uintptr_t first_word; /* of `data`, which GOMP_parallel_reductions reads */
    void (*body)(void *); /* NULL if unknown */
    void *data;
    const struct openmp_runtime *runtime;
    uint64_t start_ns;
    uint64_t run; /* its number in the trace, or 0 */
    uint32_t stack, instance;
    bool nested, counted;
    const void *_Atomic opener;                        /* the front end's; NULL once it is closed */
    struct openmp_seat *_Atomic seats[OPENMP_BENCHES]; /* allocated a bench at a time */

    _Alignas(64) struct openmp_region *outer; /* from here on, the master's alone */
    struct openmp_region *_Atomic inner;
    struct openmp_scope *opened_in;
    uint32_t size; /* 0 until the master has joined */
    struct spool_stand outer_stand;
    const void *outer_frame;
};

/* A thread's stacks and rows for one call path to one region. */
struct openmp_part {
    void (*body)(void *);
    uint32_t stack, generation;
    bool nested, counted;
    uint32_t body_key, body_stack, barrier_stack;
    uint32_t team_row_number, barrier_row_number;
    struct spool_row *region_row, *team_row, *barrier_row;
};

struct openmp_wait {
    uint32_t depth; /* a runtime may report one wait inside another */
    enum openmp_wait_kind kind;
    bool is_last_barrier;
    struct spool_stand stand;
    const void *frame;
    struct spool_row *row;
    struct spool_stand outer_stand;
    const void *outer_frame;
};

/* A thread's share of a region, or a task; or, at the root, whatever it does outside them. */
struct openmp_scope {
    struct openmp_scope *outer, *inner;
    struct openmp_region *region; /* NULL outside any */
    struct openmp_seat *seat;     /* NULL then, and if there was no room */
    uint64_t run;                 /* the region's, if this is a traced share of it; else 0 */
    uint64_t barrier_count;       /* that the thread has passed in that share */
    struct openmp_part part;
    uint32_t team_size;
    const void *task; /* NULL unless it is an explicit one */
    struct probe_graft graft;
    void *boundary;
    struct openmp_wait wait;
};

struct openmp_section {
    const void *lock; /* NULL if the wait is not measured */
    uint32_t stack;
    struct probe_call call;
};

struct openmp_thread {
    struct openmp_thread *next;
    struct probe_thread *probe;
    struct openmp_scope *scope;   /* the innermost */
    struct openmp_region *region; /* the innermost that it has open, or NULL */
    struct openmp_region *_Atomic first_region;
    uint32_t generation, idle_stack;
    struct spool_post *region_span, *team_span;
    void (*next_body)(void *); /* of the region that the runtime is about to tell of */
    struct openmp_scope root;
    struct openmp_section section;
    struct spool_row spare_row; /* for what is not counted */
    struct openmp_part parts[OPENMP_KNOWN_REGIONS];
};

extern __thread struct openmp_thread *openmp_current;
extern struct openmp_thread *_Atomic openmp_threads;
struct openmp_thread *openmp_adopt_thread(void);

/* NULL if the calling thread is not sampled. */
static inline struct openmp_thread *openmp_thread(void)
{
    struct openmp_thread *thread = openmp_current;
    return __builtin_expect(thread && thread->probe == probe_current, 1) ? thread
                                                                         : openmp_adopt_thread();
}

/* Shows the labels under the module that holds `code`, unless they have one. */
void openmp_name_runtime(const void *code);

/* Makes a new innermost scope, or returns NULL for lack of memory; and returns to `scope`. */
struct openmp_scope *openmp_push_scope(struct openmp_thread *thread);
void openmp_enter_scope(struct openmp_thread *thread, struct openmp_scope *scope);

/* Regions. `boundary` is as in probe_graft, or NULL to leave the stacks as they are; the address
 * that it points to must lie in the frame that calls the body. openmp_open may return NULL. */
struct openmp_region *openmp_open(struct openmp_thread *thread, struct probe_caller caller,
                                  void (*body)(void *));
void openmp_join(struct openmp_thread *thread, struct openmp_region *region, uint32_t index,
                 uint32_t team_size, void *const *boundary);
void openmp_arrive(struct openmp_thread *thread);
void openmp_close(struct openmp_thread *thread);

/* Counts a region of which the runtime tells nothing. */
void openmp_count_unmeasured(struct openmp_thread *thread, struct probe_caller caller,
                             void (*body)(void *));

/* Waits for other threads or for tasks. `frame` is as in probe_stand. */
void openmp_wait_begin(struct openmp_thread *thread, enum openmp_wait_kind kind,
                       struct probe_caller caller, const void *frame);
void openmp_wait_end(struct openmp_thread *thread);

/* Tasks. `task` is any address that tells this one from those around it. */
void openmp_task_begin(struct openmp_thread *thread, const void *task, void *const *boundary);
void openmp_task_end(struct openmp_thread *thread, const void *task);

/* The wait to enter an OPENMP_CRITICAL or OPENMP_ATOMIC section. `lock` tells it from others. */
void openmp_section_begin(struct openmp_thread *thread, enum openmp_wait_kind kind,
                          const void *lock, struct probe_caller caller);
void openmp_section_end(struct openmp_thread *thread);

/* Charges time for which the thread waited to its innermost region. */
void openmp_charge(const struct openmp_scope *scope, unsigned value, uint64_t time_ns);

/* Clocks of two threads may differ by some tens of nanoseconds. */
static inline uint64_t openmp_since_ns(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? to_ns - from_ns : 0;
}
