/* Finds in a trace who waited for whom, what the late one ran meanwhile, and the critical path.
 *
 * Tell it of messages, collectives and OpenMP teams in any order, with aligned times, and then
 * finish it. It sorts on disk, so its memory does not grow with the trace. docs/wait-states.md
 * defines what it finds. */
#pragma once

#include "finalize/paths.h"
#include "raw/events.h"

/* An MPI call. One that is not in the trace is all zeros. */
struct causes_call {
    uint64_t start_ns, end_ns;
    uint32_t thread, stack;
};

/* One rank's side of a message or a collective. For a blocking one, the two calls are the same. */
struct causes_side {
    struct causes_call posting, completing;
};

/* One thread at a point where its OpenMP team meets. */
struct causes_meeting {
    uint64_t instance; /* of the parallel region, within the process */
    uint64_t arrival_ns, departure_ns;
    uint32_t process, thread;
    uint32_t point; /* CAUSES_FORK, then the region's barriers from 1, then CAUSES_JOIN */
};

#define CAUSES_FORK 0U
#define CAUSES_JOIN UINT32_MAX

/* Borrows both. */
struct causes *causes_create(struct paths *paths, struct store_writer *writer);
void causes_destroy(struct causes *causes);

void causes_add_message(struct causes *causes, const struct causes_side *sender,
                        const struct causes_side *receiver);

/* `members` are in the order of their ranks in the communicator. `root` is one of them, or NULL. */
void causes_add_collective(struct causes *causes, enum raw_collective_pattern pattern,
                           const struct causes_side *members, size_t count,
                           const struct causes_side *root);

void causes_add_meeting(struct causes *causes, const struct causes_meeting *meeting);

/* Writes the facts of the waits, and of the path that ends on `last_thread` at `end_ns`. Call it
 * once, when the stacks have their names and the samples are written. Returns 0, or the errno with
 * which a temporary file failed; the facts are then incomplete. */
int causes_finish(struct causes *causes, uint32_t last_thread, uint64_t end_ns);
