/* What the exports of a timeline share: the threads and the time that a request selects, and each
 * thread's events within them. */
#pragma once

#include "query/scope.h"
#include "store/events.h"

struct query_timeline {
    const struct store *store;
    struct query_words words;
    struct query_scope scope; /* of the CPU family */
    const bool *threads;      /* a flag for each that is wanted, or NULL for all */
    uint64_t from_ns, to_ns;
    struct query_table notes; /* for the caller to fill */
};

/* Fills a zeroed timeline, which must not move. The caller deinits it, on failure too. */
int query_timeline_init(struct query_timeline *timeline, const struct query_result *result,
                        const struct query_request *request, struct error *error);
void query_timeline_deinit(struct query_timeline *timeline);

static inline bool query_timeline_wants(const struct query_timeline *timeline, size_t thread)
{
    return !timeline->threads || timeline->threads[thread];
}

/* A CALL or POLLS comes with what it did; other events have no details. */
typedef void query_event_visitor(void *context, const struct store_event *event,
                                 const struct store_event *details, size_t detail_count);

/* Visits the events that begin in the selected time, and the regions that reach into it, cut to
 * fit. Times never step back, and regions nest. */
int query_timeline_walk(const struct query_timeline *timeline, uint32_t thread,
                        query_event_visitor *visit, void *context, struct error *error);

/* What an event is shown as. Valid until `name` next changes. */
const char *query_event_name(const struct store *store, const struct store_event *event,
                             struct buffer *name);

/* "Rank 3: app", or only the program's name outside a job. */
const char *query_process_name(const struct store_process *process, struct buffer *name);
