/* One rank takes longer than the mean to reach its MPI calls, and the others wait for it. */
#include "advice/inquiry.h"
#include "query/balance.h"
#include "query/mpi.h"
#include "query/summary.h"

/* The others are the whole run less the late rank, so only that rank's threads are read. */
static int compare_ranks(struct advice_inquiry *inquiry, int32_t late_rank, struct error *error)
{
    const struct store *store = inquiry->store;
    double other_share = 1 / (double)MAX(query_count_ranks(store) - 1, 1U);
    if (advice_inquiry_add_run(inquiry, (struct advice_contrast){0, other_share}, error) < 0)
        return -1;
    for (uint32_t i = 0; i < store->threads.count; i++) {
        if (store->processes.items[store->threads.items[i].process].rank == late_rank &&
            advice_inquiry_add_thread(inquiry, i, (struct advice_contrast){1, -other_share},
                                      error) < 0)
            return -1;
    }
    return 0;
}

static void blame_work(const struct advice_case *run, const struct query_balance *balance,
                       const struct advice_inquiry *inquiry, double gain_s)
{
    struct advice_contrast time;
    struct advice_place place = advice_inquiry_blame(inquiry, &time);
    int32_t rank = balance->latest->number;
    const char *others = "the others average";
    if (balance->ranks.count == 2)
        others = arena_format(run->arena, "rank %d takes",
                              balance->ranks.items[balance->latest == balance->ranks.items].number);
    struct arena *arena = run->arena;
    struct advice_finding finding = {
        .cause = arena_format(arena, "rank %d has more work", rank),
        .evidence = arena_format(arena, "Rank %d computes for %s%s, while %s %s.", rank,
                                 advice_seconds(arena, time.late_s), place.function ? " there" : "",
                                 others, advice_seconds(arena, MAX(time.others_s, 0))),
        .action = "Share this work evenly among the ranks.",
        .place = place,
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

/* Once the OpenMP rules' changes are made, a rank takes only as long as its mean thread does. */
static double unclaimed_imbalance_s(const struct advice_case *run,
                                    const struct query_balance *balance)
{
    vector_for_each (finding, run->findings) {
        if (strcmp(finding->rule->report, "openmp") == 0)
            return MIN(balance->imbalance_s, balance->latest->useful_s - balance->compute_s);
    }
    return balance->imbalance_s;
}

static int examine(const struct advice_case *run, struct error *error)
{
    CLEANUP(query_balance_deinit) struct query_balance balance = {0};
    if (query_balance(run->store, &balance, error) < 0)
        return -1;
    double imbalance_s = balance.has_mpi ? unclaimed_imbalance_s(run, &balance) : 0;
    if (!advice_matters(run, imbalance_s) || is_one_endless_wait(run->store, &balance))
        return 0;
    const struct query_rank *late = balance.latest;
    CLEANUP(advice_inquiry_deinit) struct advice_inquiry inquiry;
    advice_inquiry_init(&inquiry, run->store);
    if (compare_ranks(&inquiry, late->number, error) < 0)
        return -1;

    /* Lateness for want of a CPU is the placement's fault, and those rules claim it. */
    double rank_count = (double)balance.ranks.count;
    double extra_cpu_s = advice_excess_s(inquiry.total) * (rank_count - 1) / rank_count;
    const struct store_thread *thread = &run->store->threads.items[late->thread];
    double work_gain_s = MIN(extra_cpu_s / late->team_size, imbalance_s);
    double gain_s = MAX(work_gain_s, imbalance_s - (double)thread->preempted_ns / 1e9);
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
