#include "advice/inquiry.h"

#include "base/map.h"
#include "base/memory.h"

/* A function with all that it calls. */
struct suspect {
    struct advice_contrast time;
    uint32_t depth;
    uint32_t last_path; /* that was counted, so that recursion counts once */
    bool is_code, has_lines;
};

struct line {
    struct advice_place place;
    double excess_s;
};

static void contrast_add(struct advice_contrast *sum, struct advice_contrast added)
{
    sum->late_s += added.late_s;
    sum->others_s += added.others_s;
}

bool advice_inquiry_counts(const struct advice_inquiry *inquiry, uint32_t stack)
{
    return inquiry->store->stacks.items[stack].time_kind == STORE_EFFECTIVE &&
           (!inquiry->stacks || inquiry->stacks[stack]);
}

void advice_inquiry_add(struct advice_inquiry *inquiry, uint32_t stack, struct advice_contrast time)
{
    contrast_add(&inquiry->of_path[inquiry->paths.of_stack[stack]], time);
    contrast_add(&inquiry->total, time);
}

static void add_facts(void *context, const struct store_fact *facts, size_t count)
{
    struct advice_inquiry *inquiry = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        if (!advice_inquiry_counts(inquiry, fact->stack))
            continue;
        double seconds = (double)fact->values[STORE_CPU_NS] / 1e9;
        advice_inquiry_add(inquiry, fact->stack,
                           (struct advice_contrast){seconds * inquiry->weight.late_s,
                                                    seconds * inquiry->weight.others_s});
    }
}

void advice_inquiry_init(struct advice_inquiry *inquiry, const struct store *store)
{
    *inquiry = (struct advice_inquiry){store};
    query_paths_init(&inquiry->paths, store,
                     &(struct query_words){.stack_mode = QUERY_USER_FRAMES});
    inquiry->of_path = memory_alloc(inquiry->paths.steps.count, sizeof *inquiry->of_path);
}

void advice_inquiry_deinit(struct advice_inquiry *inquiry)
{
    query_paths_deinit(&inquiry->paths);
    free(inquiry->of_path);
}

int advice_inquiry_add_run(struct advice_inquiry *inquiry, struct advice_contrast weight,
                           struct error *error)
{
    inquiry->weight = weight;
    return store_scan(inquiry->store, STORE_CPU, STORE_BY_RUN, NULL, add_facts, inquiry, error);
}

int advice_inquiry_add_thread(struct advice_inquiry *inquiry, uint32_t thread,
                              struct advice_contrast weight, struct error *error)
{
    inquiry->weight = weight;
    return store_scan_thread(inquiry->store, STORE_CPU, thread, add_facts, inquiry, error);
}

/* One for each function. The caller frees them. */
static struct suspect *gather_suspects(const struct advice_inquiry *inquiry)
{
    const struct query_path *steps = inquiry->paths.steps.items;
    struct suspect *suspects = memory_alloc(inquiry->store->functions.count, sizeof *suspects);
    AUTO_FREE uint32_t *depths = memory_alloc(inquiry->paths.steps.count, sizeof *depths);
    for (uint32_t path = 1; path < inquiry->paths.steps.count; path++) {
        depths[path] = depths[steps[path].parent] + 1;
        struct advice_contrast time = inquiry->of_path[path];
        for (uint32_t step = path; step && time.late_s + time.others_s > 0;
             step = steps[step].parent) {
            struct suspect *suspect = &suspects[steps[step].frame->function];
            if (suspect->last_path == path)
                continue;
            suspect->last_path = path;
            contrast_add(&suspect->time, time);
            suspect->depth = MAX(suspect->depth, depths[step]);
            suspect->is_code = steps[step].location->module;
            suspect->has_lines |= steps[step].frame->line > 0;
        }
    }
    return suspects;
}

/* A helper that all parties use is less to blame than the caller that only the late one enters. So
 * the function with the larger part of its time in excess wins, and of two alike, the inner. */
static bool is_guiltier(const struct suspect *a, const struct suspect *b)
{
    if (a->has_lines != b->has_lines)
        return a->has_lines;
    double lead =
        advice_excess_s(a->time) / a->time.late_s - advice_excess_s(b->time) / b->time.late_s;
    return a->depth > b->depth ? lead > -0.1 : lead > 0.1;
}

/* Of the functions that hold half of the excess or more; 0 if there is none. */
static uint32_t find_culprit(const struct advice_inquiry *inquiry, const struct suspect *suspects)
{
    uint32_t culprit = 0;
    for (uint32_t i = 1; i < inquiry->store->functions.count; i++) {
        const struct suspect *suspect = &suspects[i];
        if (suspect->is_code &&
            advice_excess_s(suspect->time) >= advice_excess_s(inquiry->total) / 2 &&
            (!culprit || is_guiltier(suspect, &suspects[culprit])))
            culprit = i;
    }
    return culprit;
}

/* The function's line with the largest excess, in itself or in what it calls. */
static struct advice_place find_line(const struct advice_inquiry *inquiry, uint32_t function)
{
    const struct query_path *steps = inquiry->paths.steps.items;
    CLEANUP(map_deinit) struct map lines = {0};
    VECTOR(struct line) sums = {0};
    for (uint32_t path = 1; path < inquiry->paths.steps.count; path++) {
        uint32_t step = path;
        while (step && steps[step].frame->function != function)
            step = steps[step].parent;
        if (!step)
            continue;
        struct advice_place place = advice_place_of_frame(steps[step].frame);
        uint32_t number = map_add(&lines, &place, sizeof place, NULL);
        if (number >= sums.count) {
            vector_push(&sums, (struct line){place, advice_excess_s(inquiry->of_path[path])});
            continue;
        }
        sums.items[number].excess_s += advice_excess_s(inquiry->of_path[path]);
    }
    struct line worst = {{function}};
    vector_for_each (line, &sums) {
        if (line->excess_s > worst.excess_s)
            worst = *line;
    }
    vector_deinit(&sums);
    return worst.place;
}

struct advice_place advice_inquiry_blame(const struct advice_inquiry *inquiry,
                                         struct advice_contrast *time)
{
    AUTO_FREE struct suspect *suspects = gather_suspects(inquiry);
    uint32_t culprit = find_culprit(inquiry, suspects);
    *time = culprit ? suspects[culprit].time : inquiry->total;
    return culprit ? find_line(inquiry, culprit) : (struct advice_place){0};
}
