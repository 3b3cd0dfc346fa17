/* Some threads of a team reach its barriers long before the others. */
#include "advice/inquiry.h"
#include "base/memory.h"
#include "query/openmp.h"

enum {
    FINDINGS_MAX = 3
};

/* In a region shorter than this, the waits are the cost of the barrier itself. */
static const double SHORT_REGION_S = 20e-6;

/* One thread's part in one region. */
struct member {
    uint32_t thread;
    double waited_s;
};

struct team {
    VECTOR(struct member) members; /* of the process that loses most */
    const struct member *late;     /* that waits least */
};

static void team_deinit(struct team *team)
{
    vector_deinit(&team->members);
}

static double seconds_of(const struct query_values *values, unsigned metric)
{
    return (double)values->of[metric] / 1e9;
}

/* `parts` are by region and thread. */
static void find_team(const struct store *store, const struct query_sums *parts,
                      const struct query_point *region, struct team *team)
{
    uint64_t key = query_by_region.key(region);
    AUTO_FREE double *waited_s = memory_alloc(store->processes.count, sizeof *waited_s);
    uint32_t worst = 0;
    vector_for_each (part, &parts->classes) {
        if (query_by_region.key(&part->point) != key)
            continue;
        struct member member = {part->point.thread,
                                seconds_of(&part->values, QUERY_REGION_IMBALANCE)};
        uint32_t process = store->threads.items[member.thread].process;
        waited_s[process] += member.waited_s;
        worst = waited_s[process] > waited_s[worst] ? process : worst;
        vector_push(&team->members, member);
    }
    size_t kept = 0;
    vector_for_each (member, &team->members) {
        if (store->threads.items[member->thread].process == worst)
            team->members.items[kept++] = *member;
    }
    team->members.count = kept;
    vector_for_each (member, &team->members)
        team->late = !team->late || member->waited_s < team->late->waited_s ? member : team->late;
}

static int compare_members(struct advice_inquiry *inquiry, const struct team *team,
                           struct error *error)
{
    double other_share = 1 / (double)(team->members.count - 1);
    vector_for_each (member, &team->members) {
        bool late = member == team->late;
        struct advice_contrast weight = {late, late ? 0 : other_share};
        if (advice_inquiry_add_thread(inquiry, member->thread, weight, error) < 0)
            return -1;
    }
    return 0;
}

static double most_preempted_s(const struct store *store, const struct team *team)
{
    uint64_t most_ns = 0;
    vector_for_each (member, &team->members)
        most_ns = MAX(most_ns, store->threads.items[member->thread].preempted_ns);
    return (double)most_ns / 1e9;
}

static struct advice_place place_of_region(const struct query_point *region)
{
    uint32_t number = query_region_body(region);
    const struct store_function *body = &region->store->functions.items[number];
    return number ? (struct advice_place){number, body->file, body->line}
                  : advice_place_of_frame(region->frame);
}

static void word(const struct advice_case *run, const struct query_sum *region,
                 const struct advice_inquiry *inquiry, bool has_more_work,
                 struct advice_finding *finding)
{
    struct arena *arena = run->arena;
    const char *name = query_region_name(&region->point, arena);
    const char *at = strrchr(name, '@');
    const char *where =
        at && strchr(at, ':') ? arena_format(arena, "the region at %s", at + 1) : name;
    double elapsed_s = seconds_of(&region->values, QUERY_REGION_ELAPSED);
    double each_s = elapsed_s / (double)MAX(region->values.of[QUERY_REGION_INSTANCES], 1U);
    finding->place = place_of_region(&region->point);
    finding->cause = "threads wait for each other at barriers";
    if (has_more_work) {
        struct advice_contrast time;
        struct advice_place culprit = advice_inquiry_blame(inquiry, &time);
        finding->place = culprit.function ? culprit : finding->place;
        finding->cause = "one thread has more work than the others";
        finding->evidence = arena_format(
            arena, "One thread computes for %s there, while the others average %s.",
            advice_seconds(arena, time.late_s), advice_seconds(arena, MAX(time.others_s, 0)));
    } else {
        finding->evidence =
            arena_format(arena, "Its threads wait for %s in all, in instances of %.3g ms.",
                         advice_seconds(arena, seconds_of(&region->values, QUERY_REGION_IMBALANCE)),
                         1e3 * each_s);
    }
    if (!has_more_work && each_s < SHORT_REGION_S)
        finding->action = "Merge these short regions, or give each more work.";
    else if (region->values.of[QUERY_REGION_TASKS])
        finding->action = arena_format(arena, "Make more and smaller tasks in %s.", where);
    else
        finding->action =
            arena_format(arena, "Even out the work of %s, as with schedule(dynamic).", where);
}

/* Adds nothing for a team of one. */
static int examine_region(const struct advice_case *run, const struct query_sum *region,
                          const struct query_sums *parts, double gain_s, struct error *error)
{
    CLEANUP(team_deinit) struct team team = {0};
    find_team(run->store, parts, &region->point, &team);
    if (team.members.count < 2)
        return 0;
    AUTO_FREE bool *inside = query_stacks_in_region(run->scope, &region->point, error);
    CLEANUP(advice_inquiry_deinit) struct advice_inquiry inquiry;
    advice_inquiry_init(&inquiry, run->store);
    inquiry.stacks = inside;
    if (!inside || compare_members(&inquiry, &team, error) < 0)
        return -1;

    /* Lateness for want of a CPU is the placement's fault, and those rules claim it. */
    double size = (double)team.members.count;
    double work_gain_s = MIN(advice_excess_s(inquiry.total) * (size - 1) / size, gain_s);
    struct advice_finding finding = {
        .gain_s = MAX(work_gain_s, gain_s - most_preempted_s(run->store, &team))};
    word(run, region, &inquiry, work_gain_s >= finding.gain_s / 2, &finding);
    if (finding.gain_s > 0)
        advice_add(run, finding);
    return 0;
}

static int most_imbalance_first(const void *first, const void *second)
{
    uint64_t a = ((const struct query_sum *)first)->values.of[QUERY_REGION_IMBALANCE];
    uint64_t b = ((const struct query_sum *)second)->values.of[QUERY_REGION_IMBALANCE];
    return (a < b) - (a > b);
}

/* The threads in the teams of all processes, which share the waits. */
static int count_threads(const struct store *store, double *count, struct error *error)
{
    CLEANUP(query_openmp_times_deinit) struct query_openmp_times times = {0};
    int status = query_openmp_times(store, &times, error);
    vector_for_each (process, &times.processes)
        *count += process->team_size;
    return status;
}

static int examine(const struct advice_case *run, struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums regions = {0};
    CLEANUP(query_sums_deinit) struct query_sums parts = {0};
    struct query_groupings by_region = {{&query_by_region}, 1};
    struct query_groupings by_part = {{&query_by_region, &query_by_thread}, 2};
    double thread_count = 0;
    if (advice_sum(run, &query_openmp_family, by_region, &regions, error) < 0 ||
        count_threads(run->store, &thread_count, error) < 0)
        return -1;
    vector_sort(&regions.classes, most_imbalance_first);
    for (size_t i = 0; thread_count > 0 && i < MIN(regions.classes.count, (size_t)FINDINGS_MAX);
         i++) {
        const struct query_sum *region = &regions.classes.items[i];
        double gain_s = seconds_of(&region->values, QUERY_REGION_IMBALANCE) / thread_count;
        if (!advice_matters(run, gain_s))
            break;
        if ((!i && advice_sum(run, &query_openmp_family, by_part, &parts, error) < 0) ||
            examine_region(run, region, &parts, gain_s, error) < 0)
            return -1;
    }
    return 0;
}

const struct advice_rule advice_openmp_imbalance = {
    .id = "openmp-imbalance",
    .report = "openmp",
    .explained_by = {"lock-contention"},
    .examine = examine,
};
