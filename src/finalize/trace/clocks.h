/* Brings the clocks of a trace onto one axis. Each starts out placed by the time of day. Whatever
 * must have happened before something on another clock then bounds their difference from one side,
 * and the line that keeps furthest from the bounds on both sides gives the offset and the drift. */
#pragma once

#include "base/map.h"
#include "finalize/trace/tape.h"

/* Keeps sums and differences of times within 64 bits. */
#define CLOCKS_MAX_NS (UINT64_C(1) << 61)

/* A time of the run, as one clock tells it before alignment. */
struct clocks_moment {
    uint64_t clock, time_ns;
};

/* A correction, to be added to a time. */
struct clocks_line {
    double offset_ns, slope;
};

/* From `time_ns` on, no aligned time lies before `floor_ns`. */
struct clocks_step {
    uint64_t time_ns, floor_ns;
};

struct clocks_clock {
    uint32_t host;
    uint64_t zero_ns;           /* what it read at the run's time 0, by the time of day */
    uint64_t first_ns, last_ns; /* of its events */

    struct clocks_line line;
    bool measured; /* against the first clock, from both sides */
    double error_ns;
    VECTOR(struct clocks_step) steps;
};

/* A zeroed one is ready. Add all clocks, with the times of their events, before any bound. */
struct clocks {
    VECTOR(struct clocks_clock) items;
    struct map link_numbers; /* by the pair of clocks */
    VECTOR(struct clocks_link) links;
    struct tape messages; /* those that clamping may have to move */
};

void clocks_deinit(struct clocks *clocks);

/* Tells that `before` happened before `after`. */
void clocks_bound(struct clocks *clocks, struct clocks_moment before, struct clocks_moment after);

/* Sets each clock's line by the bounds so far. No event comes to lie before time 0. */
void clocks_fit(struct clocks *clocks);

/* Tells clamping of a message. */
void clocks_add_message(struct clocks *clocks, struct clocks_moment sent,
                        struct clocks_moment received);

struct clocks_clamping {
    uint64_t count, furthest_ns;
    bool settled; /* no message arrives early any more */
};

/* After the last fit: where a message would still arrive before it was sent, its receiver's clock
 * jumps ahead and stands until it has caught up. So the order of events on a clock never changes.
 */
struct clocks_clamping clocks_clamp(struct clocks *clocks);

uint64_t clocks_align(const struct clocks *clocks, struct clocks_moment moment);
