/* One rank takes longer than the mean to reach its MPI calls, and the others wait for it. */
#include "advice/rule.h"
#include "base/map.h"
#include "base/memory.h"
#include "query/balance.h"
#include "query/mpi.h"
#include "query/summary.h"

/* CPU seconds of the late rank, and of one of the others on average. */
struct contrast {
    double late_s, others_s;
};

/* A function with all that it calls. */
struct suspect {
    struct contrast time;
    uint32_t depth;
    uint32_t last_path; /* that was counted, so that recursion counts once */
    bool is_code, has_lines;
};

struct line {
    struct advice_place place;
    double excess_s;
};

struct inquiry {
    const struct store *store;
    struct query_paths paths; /* without system libraries, whose time is their caller's */
    struct contrast *of_path;
    struct contrast total;
    struct contrast weight; /* of the facts being scanned */
};

static void inquiry_deinit(struct inquiry *inquiry)
{
    query_paths_deinit(&inquiry->paths);
    free(inquiry->of_path);
}

static double excess_s(struct contrast time)
{
    return time.late_s - time.others_s;
}

static void contrast_add(struct contrast *sum, struct contrast added, double factor)
{
    sum->late_s += factor * added.late_s;
    sum->others_s += factor * added.others_s;
}

static void add_facts(void *context, const struct store_fact *facts, size_t count)
{
    struct inquiry *inquiry = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        if (inquiry->store->stacks.items[fact->stack].time_kind != STORE_EFFECTIVE)
            continue;
        double seconds = (double)fact->values[STORE_CPU_NS] / 1e9;
        contrast_add(&inquiry->of_path[inquiry->paths.of_stack[fact->stack]], inquiry->weight,
                     seconds);
        contrast_add(&inquiry->total, inquiry->weight, seconds);
    }
}

/* The others are the whole run less the late rank, so only that rank's threads are read. */
static int inquiry_init(struct inquiry *inquiry, const struct store *store, int32_t late_rank,
                        struct error *error)
{
    double other_share = 1 / (double)MAX(query_count_ranks(store) - 1, 1U);
    *inquiry = (struct inquiry){store, .weight = {0, other_share}};
    query_paths_init(&inquiry->paths, store,
                     &(struct query_words){.stack_mode = QUERY_USER_FRAMES});
    inquiry->of_path = memory_alloc(inquiry->paths.steps.count, sizeof *inquiry->of_path);
    if (store_scan(store, STORE_CPU, STORE_BY_RUN, NULL, add_facts, inquiry, error) < 0)
        return -1;
    inquiry->weight = (struct contrast){1, -other_share};
    for (uint32_t i = 0; i < store->threads.count; i++) {
        if (store->processes.items[store->threads.items[i].process].rank == late_rank &&
            store_scan_thread(store, STORE_CPU, i, add_facts, inquiry, error) < 0)
            return -1;
    }
    return 0;
}

/* One for each function. The caller frees them. */
static struct suspect *gather_suspects(const struct inquiry *inquiry)
{
    const struct query_path *steps = inquiry->paths.steps.items;
    struct suspect *suspects = memory_alloc(inquiry->store->functions.count, sizeof *suspects);
    AUTO_FREE uint32_t *depths = memory_alloc(inquiry->paths.steps.count, sizeof *depths);
    for (uint32_t path = 1; path < inquiry->paths.steps.count; path++) {
        depths[path] = depths[steps[path].parent] + 1;
        struct contrast time = inquiry->of_path[path];
        for (uint32_t step = path; step && time.late_s + time.others_s > 0;
             step = steps[step].parent) {
            struct suspect *suspect = &suspects[steps[step].frame->function];
            if (suspect->last_path == path)
                continue;
            suspect->last_path = path;
            contrast_add(&suspect->time, time, 1);
            suspect->depth = MAX(suspect->depth, depths[step]);
            suspect->is_code = steps[step].location->module;
            suspect->has_lines |= steps[step].frame->line > 0;
        }
    }
    return suspects;
}

/* A helper that all ranks use is less to blame than the caller that only the late rank enters. So
 * the function with the larger part of its time in excess wins, and of two alike, the inner. */
static bool is_guiltier(const struct suspect *a, const struct suspect *b)
{
    if (a->has_lines != b->has_lines)
        return a->has_lines;
    double lead = excess_s(a->time) / a->time.late_s - excess_s(b->time) / b->time.late_s;
    return a->depth > b->depth ? lead > -0.1 : lead > 0.1;
}

/* Of the functions that hold half of the excess or more; 0 if there is none. */
static uint32_t find_culprit(const struct inquiry *inquiry, const struct suspect *suspects)
{
    uint32_t culprit = 0;
    for (uint32_t i = 1; i < inquiry->store->functions.count; i++) {
        const struct suspect *suspect = &suspects[i];
        if (suspect->is_code && excess_s(suspect->time) >= excess_s(inquiry->total) / 2 &&
            (!culprit || is_guiltier(suspect, &suspects[culprit])))
            culprit = i;
    }
    return culprit;
}

/* The function's line with the largest excess, in itself or in what it calls. */
static struct advice_place find_line(const struct inquiry *inquiry, uint32_t function)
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
        vector_extend(&sums, lines.count);
        sums.items[number].place = place;
        sums.items[number].excess_s += excess_s(inquiry->of_path[path]);
    }
    struct line worst = {{function}};
    vector_for_each (line, &sums) {
        if (line->excess_s > worst.excess_s)
            worst = *line;
    }
    vector_deinit(&sums);
    return worst.place;
}

static void blame_work(const struct advice_case *run, const struct query_balance *balance,
                       const struct inquiry *inquiry, double gain_s)
{
    AUTO_FREE struct suspect *suspects = gather_suspects(inquiry);
    uint32_t culprit = find_culprit(inquiry, suspects);
    struct contrast time = culprit ? suspects[culprit].time : inquiry->total;
    int32_t rank = balance->latest->number;
    const char *others = "the others average";
    if (balance->ranks.count == 2)
        others = arena_format(run->arena, "rank %d takes",
                              balance->ranks.items[balance->latest == balance->ranks.items].number);
    struct arena *arena = run->arena;
    struct advice_finding finding = {
        .cause = arena_format(arena, "rank %d has more work", rank),
        .evidence = arena_format(arena, "Rank %d computes for %s%s, while %s %s.", rank,
                                 advice_seconds(arena, time.late_s), culprit ? " there" : "",
                                 others, advice_seconds(arena, MAX(time.others_s, 0))),
        .action = "Share this work evenly among the ranks.",
        .place = culprit ? find_line(inquiry, culprit) : (struct advice_place){0},
        .gain_s = gain_s,
    };
    advice_add(run, finding);
}

/* Time off the CPU gives no samples, so the place is where the others wait. */
static int blame_absence(const struct advice_case *run, const struct query_balance *balance,
                         double gain_s, struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums calls = {0};
    if (advice_sum(run, &query_mpi_family,
                   (struct query_groupings){{&query_by_mpi_call, &query_by_source_line}, 2}, &calls,
                   error) < 0)
        return -1;
    const struct query_sum *wait = NULL;
    vector_for_each (call, &calls.classes) {
        if (!wait && query_mpi_communicates(&call->point))
            wait = call;
    }
    bool explains = wait && (double)wait->values.of[QUERY_MPI_NS] / 1e9 >= gain_s / 2;
    int32_t rank = balance->latest->number;
    const char *where = explains ? query_mpi_call_name(&wait->point) : "MPI_Finalize";
    struct arena *arena = run->arena;
    struct advice_finding finding = {
        .cause = arena_format(arena, "rank %d is late without computing more", rank),
        .evidence = arena_format(
            arena, "The others wait for it in %s, but it uses little more CPU time than they do.",
            where),
        .action = arena_format(arena,
                               "Cut rank %d's sleeps, lock waits or I/O before this call; `sonde "
                               "collect threading` shows the first two.",
                               rank),
        .place = explains ? advice_place_of_frame(wait->point.frame) : (struct advice_place){0},
        .gain_s = gain_s,
    };
    advice_add(run, finding);
    return 0;
}

/* A rank that never came is a hang, which no even share would mend. */
static bool is_one_endless_wait(const struct store *store, const struct query_balance *balance)
{
    vector_for_each (rank, &balance->ranks) {
        const struct store_thread *thread = &store->threads.items[rank->thread];
        if (thread->standing_stack && thread->end_ns > thread->standing_since_ns &&
            (double)(thread->end_ns - thread->standing_since_ns) / 1e9 > balance->imbalance_s)
            return true;
    }
    return false;
}

static int examine(const struct advice_case *run, struct error *error)
{
    CLEANUP(query_balance_deinit) struct query_balance balance = {0};
    if (query_balance(run->store, &balance, error) < 0)
        return -1;
    if (!advice_matters(run, balance.imbalance_s) || is_one_endless_wait(run->store, &balance))
        return 0;
    const struct query_rank *late = balance.latest;
    CLEANUP(inquiry_deinit) struct inquiry inquiry;
    if (inquiry_init(&inquiry, run->store, late->number, error) < 0)
        return -1;

    /* Lateness for want of a CPU is the placement's fault, and those rules claim it. */
    double rank_count = (double)balance.ranks.count;
    double extra_cpu_s = excess_s(inquiry.total) * (rank_count - 1) / rank_count;
    const struct store_thread *thread = &run->store->threads.items[late->thread];
    double work_gain_s = MIN(extra_cpu_s / late->team_size, balance.imbalance_s);
    double gain_s = MAX(work_gain_s, balance.imbalance_s - (double)thread->preempted_ns / 1e9);
    if (!thread->preemption_known && advice_matters(run, work_gain_s))
        gain_s = work_gain_s;
    if (gain_s > 0 && extra_cpu_s >= gain_s / 2) {
        blame_work(run, &balance, &inquiry, gain_s);
        return 0;
    }
    /* So do the OpenMP rules, if it is late for its own threads. */
    double idle_s = query_outside_mpi_s(late) - late->busiest_s;
    return blame_absence(run, &balance, gain_s - MAX(idle_s, 0), error);
}

const struct advice_rule advice_mpi_imbalance = {
    .id = "mpi-imbalance",
    .report = "mpi",
    .examine = examine,
};
