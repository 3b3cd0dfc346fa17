/* The waits of threads for each other, and how many of them ran at once. */
#pragma once

#include "query/scope.h"

/* Its metrics. */
enum {
    QUERY_WAIT_TIME,
    QUERY_WAIT_COUNT,
};

extern const struct query_family query_waits_family;
extern const struct query_grouping query_by_wait_kind, query_by_sync_object, query_by_cause;

/* Of a fact's keys. */
const char *query_wait_kind(const struct store *store, const uint64_t *keys);

/* Whether the result's analysis times the waits in pthread calls and their like. */
bool query_times_waits(const struct store *store);

/* Whether it keeps the events from which waits for other ranks are found. */
bool query_is_trace(const struct store *store);

/* If the program hangs or was killed: a note for each place at which threads were waiting. */
void query_add_waiting_notes(const struct store *store, struct query_table *table);

/* The CPU time within one stretch of the run. */
struct query_slice {
    uint64_t running_ns, spinning_ns; /* the first includes the second */
};

/* Consecutive slices of equal width, but for the last, which ends at `to_ns`. */
struct query_concurrency {
    uint64_t from_ns, to_ns, width_ns;
    VECTOR(struct query_slice) slices;
};

/* Cuts the time that passes the scope's filters into at most about `count` slices. The scope is of
 * the CPU family. The caller frees the vector. */
int query_concurrency(const struct query_scope *scope, size_t count,
                      struct query_concurrency *concurrency, struct error *error);

static inline uint64_t query_slice_width_ns(const struct query_concurrency *concurrency,
                                            size_t index)
{
    bool is_last = index + 1 == concurrency->slices.count;
    return is_last ? concurrency->to_ns - concurrency->from_ns - index * concurrency->width_ns
                   : concurrency->width_ns;
}
