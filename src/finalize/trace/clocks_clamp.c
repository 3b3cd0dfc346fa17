#include "base/sorter.h"
#include "finalize/trace/clocks.h"

enum {
    /* Moving an arrival can delay a later send, so clamping goes round. Two rounds are usual. */
    ROUNDS_MAX = 64,
    ROUND_STEPS_MAX = 1 << 22,
};

struct message {
    struct clocks_moment sent, received;
};

struct new_step {
    uint64_t clock;
    struct clocks_step step;
};

struct new_steps VECTOR_OF(struct new_step);

void clocks_add_message(struct clocks *clocks, struct clocks_moment sent,
                        struct clocks_moment received)
{
    if (sent.clock != received.clock || received.time_ns < sent.time_ns)
        tape_add(&clocks->messages, &(struct message){sent, received}, sizeof(struct message));
}

static uint64_t on_line_ns(const struct clocks *clocks, struct clocks_moment moment)
{
    struct clocks_line line = clocks->items.items[moment.clock].line;
    double correction_ns = line.offset_ns + line.slope * (double)moment.time_ns;
    correction_ns = MIN(MAX(correction_ns, -(double)CLOCKS_MAX_NS), (double)CLOCKS_MAX_NS);
    return (uint64_t)MAX((int64_t)moment.time_ns + (int64_t)correction_ns, 0);
}

uint64_t clocks_align(const struct clocks *clocks, struct clocks_moment moment)
{
    const struct clocks_clock *clock = &clocks->items.items[moment.clock];
    size_t passed = 0;
    for (size_t limit = clock->steps.count; passed < limit;) {
        size_t middle = passed + (limit - passed) / 2;
        if (clock->steps.items[middle].time_ns <= moment.time_ns)
            passed = middle + 1;
        else
            limit = middle;
    }
    uint64_t time_ns = on_line_ns(clocks, moment);
    return passed ? MAX(time_ns, clock->steps.items[passed - 1].floor_ns) : time_ns;
}

static int compare_steps(const void *first, const void *second)
{
    return sorter_order(((const struct clocks_step *)first)->time_ns,
                        ((const struct clocks_step *)second)->time_ns);
}

/* Keeps only the steps that lead upward. */
static void add_steps(struct clocks *clocks, const struct new_steps *steps)
{
    vector_for_each (added, steps)
        vector_push(&clocks->items.items[added->clock].steps, added->step);
    vector_for_each (clock, &clocks->items) {
        vector_sort(&clock->steps, compare_steps);
        size_t kept = 0;
        vector_for_each (step, &clock->steps)
            if (!kept || step->floor_ns > clock->steps.items[kept - 1].floor_ns)
                clock->steps.items[kept++] = *step;
        clock->steps.count = kept;
    }
}

struct clocks_clamping clocks_clamp(struct clocks *clocks)
{
    struct clocks_clamping clamping = {0};
    struct new_steps steps = {0};
    for (int round = 0; round < ROUNDS_MAX && !clamping.settled; round++) {
        clamping = (struct clocks_clamping){0};
        steps.count = 0;
        tape_seek(&clocks->messages, 0);
        for (struct message message; tape_read(&clocks->messages, &message, sizeof message);) {
            uint64_t sent_ns = clocks_align(clocks, message.sent);
            uint64_t unclamped_ns = on_line_ns(clocks, message.received);
            if (sent_ns <= unclamped_ns)
                continue;
            clamping.count++;
            clamping.furthest_ns = MAX(clamping.furthest_ns, sent_ns - unclamped_ns);
            if (steps.count < ROUND_STEPS_MAX && sent_ns > clocks_align(clocks, message.received))
                vector_push(&steps, (struct new_step){message.received.clock,
                                                      {message.received.time_ns, sent_ns}});
        }
        add_steps(clocks, &steps);
        clamping.settled = !steps.count;
    }
    vector_deinit(&steps);
    return clamping;
}
