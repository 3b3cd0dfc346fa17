/* A parallel program that uses its cores well has fewer threads than its nodes have free cores. */
#include "advice/launchers.h"
#include "advice/rule.h"
#include "base/map.h"
#include "query/mpi.h"
#include "query/openmp.h"
#include "query/placement.h"
#include "query/summary.h"

/* With more load than this on its cpuset, a node is shared, and its idle cores are not the job's.
 */
static const double SHARED_LOAD_CPUS = 0.2;
static const double SHARED_LOAD_PER_CORE = 0.02;
/* A program that works less of its time has other faults, which more cores make worse. */
static const double LEAST_EFFICIENCY = 0.75;
/* A core or two left for the system is a choice. */
static const double LEAST_GROWTH = 1.25;

/* Of the node that can grow least. */
struct room {
    uint32_t core_count, busy_count, rank_count;
};

static double growth_of(struct room room)
{
    return room.busy_count ? (double)room.core_count / room.busy_count : 0;
}

static struct room room_of(const struct store *store, const struct query_node *node)
{
    struct query_cpus cpus = query_sum_cpus(store, node, &node->available);
    double shared_s = (SHARED_LOAD_CPUS + SHARED_LOAD_PER_CORE * cpus.core_count) * cpus.span_s;
    if (!node->has_topology || cpus.outside_s >= shared_s)
        return (struct room){0};
    CLEANUP(map_deinit) struct map numbers = {0};
    vector_for_each (thread, &node->threads)
        map_add(&numbers, &store->processes.items[store->threads.items[*thread].process].rank,
                sizeof(int32_t), NULL);
    return (struct room){cpus.core_count, query_count_busy(store, &node->threads), numbers.count};
}

static struct room least_room(const struct store *store)
{
    CLEANUP(query_nodes_deinit) struct query_nodes nodes = query_find_nodes(store);
    struct room least = {0};
    vector_for_each (node, &nodes) {
        struct room room = room_of(store, node);
        if (node == nodes.items || growth_of(room) < growth_of(least))
            least = room;
    }
    return least;
}

/* The elapsed time that more threads would shorten, as the mean of the processes that have any. */
static int time_in_regions(const struct advice_case *run, double *time_s, struct error *error)
{
    CLEANUP(query_openmp_times_deinit) struct query_openmp_times times = {0};
    if (query_openmp_times(run->store, &times, error) < 0)
        return -1;
    double useful_ns = 0;
    double team_ns = 0;
    vector_for_each (thread, &times.threads) {
        useful_ns += (double)thread->useful_ns;
        team_ns += (double)thread->team_ns;
    }
    double parallel_ns = 0;
    size_t count = 0;
    vector_for_each (process, &times.processes) {
        parallel_ns += (double)process->parallel_ns;
        count += process->parallel_ns > 0;
    }
    bool efficient = count && team_ns > 0 && useful_ns >= LEAST_EFFICIENCY * team_ns;
    *time_s = efficient ? parallel_ns / (double)count * useful_ns / team_ns / 1e9 : 0;
    return 0;
}

/* The time that a busy thread computes; 0 if that is too little of its CPU time. */
static int time_at_work(const struct advice_case *run, struct room room, double *time_s,
                        struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums cpu = {0};
    if (advice_sum(run, &query_cpu_family, (struct query_groupings){0}, &cpu, error) < 0)
        return -1;
    double work_s = (double)cpu.total.of[1] / 1e9;
    double thread_count = (double)room.busy_count * (double)run->store->hosts.count;
    bool efficient = (double)cpu.total.of[1] >= LEAST_EFFICIENCY * (double)cpu.total.of[0];
    *time_s = efficient ? MIN(work_s / thread_count, run->elapsed_s) : 0;
    return 0;
}

static int calls_mpi(const struct advice_case *run, struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums calls = {0};
    if (advice_sum(run, &query_mpi_family, (struct query_groupings){0}, &calls, error) < 0)
        return -1;
    return calls.classes.count > 0;
}

static void add_finding(const struct advice_case *run, struct room room, uint32_t new_count,
                        double scalable_s, const char *action)
{
    if (new_count <= room.busy_count)
        return;
    uint32_t idle_count = room.core_count - room.busy_count;
    advice_add(run, (struct advice_finding){
                        .cause = arena_format(run->arena, "it uses only %u of %u cores",
                                              room.busy_count, room.core_count),
                        .evidence = arena_format(
                            run->arena,
                            "%u of %s %u cores %s idle. The gain assumes that the parallel work "
                            "scales perfectly.",
                            idle_count, run->store->hosts.count > 1 ? "each node's" : "the",
                            room.core_count, idle_count > 1 ? "are" : "is"),
                        .action = action,
                        .gain_s = scalable_s * (1 - (double)room.busy_count / new_count),
                    });
}

static void advise_threads(const struct advice_case *run, struct room room, double scalable_s)
{
    const struct advice_launcher *launcher = advice_find_launcher(run->store->run.launcher);
    uint32_t team_size = room.core_count / room.rank_count;
    const char *action = arena_format(run->arena, "Set OMP_NUM_THREADS=%u", team_size);
    if (launcher)
        action = arena_format(run->arena, "%s, and start the job with %s", action,
                              advice_launch_words(launcher->cores_per_rank, team_size, run->arena));
    add_finding(run, room, team_size * room.rank_count, scalable_s,
                arena_format(run->arena, "%s.", action));
}

static int advise_ranks(const struct advice_case *run, struct room room, double scalable_s,
                        struct error *error)
{
    const struct advice_launcher *launcher = advice_find_launcher(run->store->run.launcher);
    int uses_mpi = launcher ? calls_mpi(run, error) : 0;
    if (uses_mpi <= 0)
        return uses_mpi;
    uint32_t team_size = MAX(room.busy_count / room.rank_count, 1);
    uint32_t ranks = room.core_count / team_size;
    add_finding(run, room, ranks * team_size, scalable_s,
                arena_format(run->arena, "Run more ranks: start the job with %s -n %zu.",
                             advice_launch_words(launcher->ranks_per_node, ranks, run->arena),
                             ranks * run->store->hosts.count));
    return 0;
}

static int examine(const struct advice_case *run, struct error *error)
{
    struct room room = least_room(run->store);
    if (!room.rank_count || growth_of(room) < LEAST_GROWTH ||
        query_count_ranks(run->store) < run->store->run.rank_count)
        return 0;
    double work_s = 0;
    double regions_s = 0;
    if (time_at_work(run, room, &work_s, error) < 0 || time_in_regions(run, &regions_s, error) < 0)
        return -1;
    if (regions_s < work_s / 2 && *run->store->run.launcher)
        return advise_ranks(run, room, work_s, error);
    advise_threads(run, room, MIN(regions_s, work_s));
    return 0;
}

const struct advice_rule advice_idle_cores = {
    .id = "idle-cores",
    .report = "affinity",
    .explained_by = {"shared-cores"},
    .examine = examine,
};
