#include "advice/lone_work.h"

/* A sample stands for the time before it, of which it has a start, a middle and an end. */
struct moment {
    uint64_t time_ns;
    int change; /* in the number of threads that compute; 0 in the middle */
    uint32_t stack;
    uint64_t cpu_ns;
};

struct timeline {
    const struct advice_inquiry *inquiry;
    VECTOR(struct moment) moments;
};

static void add_facts(void *context, const struct store_fact *facts, size_t count)
{
    struct timeline *timeline = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        if (!advice_inquiry_counts(timeline->inquiry, fact->stack))
            continue;
        /* A thread that has work but no CPU is not waiting for its team. */
        const struct store_thread *thread = &timeline->inquiry->store->threads.items[fact->thread];
        double stretch = 1 + (double)thread->preempted_ns / (double)MAX(thread->cpu_ns, 1U);
        uint64_t cpu_ns = fact->values[STORE_CPU_NS];
        uint64_t end_ns = fact->time_ns;
        uint64_t span_ns = MIN((uint64_t)(stretch * (double)cpu_ns), end_ns);
        vector_push(&timeline->moments, (struct moment){end_ns - span_ns, 1});
        vector_push(&timeline->moments,
                    (struct moment){end_ns - span_ns / 2, 0, fact->stack, cpu_ns});
        vector_push(&timeline->moments, (struct moment){end_ns, -1});
    }
}

static int earliest_first(const void *first, const void *second)
{
    const struct moment *a = first;
    const struct moment *b = second;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return b->change - a->change;
}

int advice_inquiry_add_lone_work(struct advice_inquiry *inquiry, const bool *threads,
                                 size_t thread_count, struct error *error)
{
    struct timeline timeline = {inquiry};
    int status =
        store_scan(inquiry->store, STORE_CPU, STORE_BY_TIME, threads, add_facts, &timeline, error);
    vector_sort(&timeline.moments, earliest_first);
    int computing = 0;
    vector_for_each (moment, &timeline.moments) {
        computing += moment->change;
        if (moment->change)
            continue;
        double seconds = (double)moment->cpu_ns / 1e9;
        double share = MIN((computing - 1) / (double)(thread_count - 1), 1.0);
        advice_inquiry_add(inquiry, moment->stack,
                           (struct advice_contrast){seconds, share * seconds});
    }
    vector_deinit(&timeline.moments);
    return status;
}
