/* Threads queue for a lock. The gain is how much sooner they would have ended without queueing. */
#include "advice/rule.h"
#include "base/text.h"
#include "query/user_code.h"
#include "query/waits.h"

static bool is_lock(const char *kind)
{
    return text_ends_with(kind, "Mutex") || text_ends_with(kind, "Lock") ||
           text_ends_with(kind, "Critical") || text_ends_with(kind, "Ordered") ||
           text_ends_with(kind, "Atomic");
}

/* One thread's life. */
struct life {
    const struct store *store;
    uint64_t start_ns, end_ns;
    uint64_t useful_ns; /* of CPU time */
    uint64_t locks_ns;
    uint64_t others_ns; /* all waits for other threads, which shrink when those are quicker */
};

static void add_waits(void *context, const struct store_fact *facts, size_t count)
{
    struct life *life = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        const char *kind = query_wait_kind(life->store, fact->keys);
        if (is_lock(kind))
            life->locks_ns += fact->values[STORE_WAIT_NS];
        if (strcmp(kind, "Sleep") != 0 && strcmp(kind, STORE_PREEMPTION) != 0)
            life->others_ns += fact->values[STORE_WAIT_NS];
    }
}

static int by_start(const void *first, const void *second)
{
    const struct life *a = first;
    const struct life *b = second;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

struct lives VECTOR_OF(struct life);

/* Threads that queued and whose lives overlap are a team. It ends when its busiest member could,
 * and no sooner than the longest queueing allows. Teams that follow each other add up. */
static uint64_t teams_gain_ns(struct lives *lives)
{
    vector_sort(lives, by_start);
    uint64_t gain_ns = 0;
    struct team {
        uint64_t end_ns, soonest_end_ns, locks_ns;
    } team = {0};
    uint64_t team_gain_ns = 0;
    vector_for_each (life, lives) {
        if (!life->locks_ns)
            continue;
        if (life->start_ns >= team.end_ns) {
            gain_ns += team_gain_ns;
            team = (struct team){0};
        }
        team.end_ns = MAX(team.end_ns, life->end_ns);
        team.soonest_end_ns =
            MAX(team.soonest_end_ns, life->end_ns - MIN(life->end_ns, life->others_ns));
        team.locks_ns = MAX(team.locks_ns, life->locks_ns);
        team_gain_ns = MIN(team.end_ns - team.soonest_end_ns, team.locks_ns);
    }
    return gain_ns + team_gain_ns;
}

/* No process ends before its busiest thread's own work, nor faster than its host's CPUs allow. */
static uint64_t process_gain_ns(const struct store *store, uint32_t number, struct lives *lives)
{
    const struct store_process *process = &store->processes.items[number];
    uint64_t useful_ns = 0;
    uint64_t least_ns = 0;
    vector_for_each (life, lives) {
        uint64_t span_ns = life->end_ns - life->start_ns;
        least_ns = MAX(least_ns, span_ns - MIN(span_ns, life->others_ns));
        useful_ns += life->useful_ns;
    }
    least_ns = MAX(least_ns, useful_ns / MAX(store->hosts.items[process->host].cpu_count, 1U));
    uint64_t span_ns = process->end_ns - process->start_ns;
    return MIN(teams_gain_ns(lives), span_ns - MIN(span_ns, least_ns));
}

static void add_useful_time(void *context, const struct store_fact *facts, size_t count)
{
    struct life *life = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        if (life->store->stacks.items[fact->stack].time_kind == STORE_EFFECTIVE)
            life->useful_ns += fact->values[STORE_CPU_NS];
    }
}

/* Of the process that gains the most. The threads of a process have consecutive numbers. */
static int find_gain(const struct store *store, uint64_t *gain_ns, struct error *error)
{
    struct lives lives = {0};
    int status = 0;
    for (uint32_t i = 0; i < store->threads.count && status == 0; i++) {
        const struct store_thread *thread = &store->threads.items[i];
        struct life life = {store, thread->start_ns, MAX(thread->start_ns, thread->end_ns)};
        if (store_scan_thread(store, STORE_WAITS, i, add_waits, &life, error) < 0 ||
            store_scan_thread(store, STORE_CPU, i, add_useful_time, &life, error) < 0)
            status = -1;
        vector_push(&lives, life);
        if (i + 1 == store->threads.count || thread[1].process != thread->process) {
            *gain_ns = MAX(*gain_ns, process_gain_ns(store, thread->process, &lives));
            lives.count = 0;
        }
    }
    vector_deinit(&lives);
    return status;
}

static const char *action_for(const char *kind)
{
    if (text_ends_with(kind, "Ordered"))
        return "Move work out of the ordered section, or keep the results and put them in order "
               "after the loop.";
    if (text_ends_with(kind, "Atomic"))
        return "Replace the atomic update with a reduction, or make it less often.";
    if (text_starts_with(kind, "OpenMP"))
        return "Move work out of the locked section, or replace it with a reduction or an atomic "
               "update.";
    return "Move work out of the locked section, or give each thread its own data and merge it at "
           "the end.";
}

/* `object` is a variable's name, a phrase such as "created at FILE:LINE", or empty. */
static const char *lock_in_sentence(const char *kind, const char *object, struct arena *arena)
{
    if (text_ends_with(kind, "Ordered"))
        return "an ordered section";
    if (text_ends_with(kind, "Atomic"))
        return "an atomic update";
    if (!*object)
        return "a lock";
    return arena_format(arena, strchr(object, ' ') ? "the lock %s" : "the lock `%s`", object);
}

/* `worst` is the costliest lock with its chief holder. */
static void add_finding(const struct advice_case *run, const struct query_sum *worst,
                        uint64_t locks_ns, uint64_t gain_ns)
{
    const struct query_point *point = &worst->point;
    struct arena *arena = run->arena;
    const char *kind = query_wait_kind(run->store, point->keys);
    const char *object =
        lock_in_sentence(kind, query_by_sync_object.keys[0]->read(point, arena).text, arena);
    const struct store_frame *holder =
        query_user_frame(run->store, (uint32_t)point->keys[STORE_WAIT_CAUSE]);
    /* An ordered section has no holder: its cause is the region. */
    bool is_code = holder && !text_ends_with(kind, "Ordered") &&
                   run->store->functions.items[holder->function].module;
    const char *held = is_code ? arena_format(arena, " while `%s` held it",
                                              run->store->functions.items[holder->function].name)
                               : "";
    advice_add(run, (struct advice_finding){
                        .cause = arena_format(arena, "threads queue for %s", object),
                        .evidence = arena_format(
                            arena, "Threads waited %s for locks, %.0f%% of it for %s%s.",
                            advice_seconds(arena, (double)locks_ns / 1e9),
                            100 * (double)worst->values.of[QUERY_WAIT_TIME] / (double)locks_ns,
                            object, held),
                        .action = action_for(kind),
                        .place = advice_place_of_frame(is_code ? holder : point->frame),
                        .gain_s = (double)gain_ns / 1e9,
                    });
}

static int examine(const struct advice_case *run, struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums sums = {0};
    struct query_groupings groupings = {
        {&query_by_wait_kind, &query_by_sync_object, &query_by_cause}, 3};
    CLEANUP(query_scope_deinit) struct query_scope scope;
    query_scope_init(&scope, &query_waits_family, &(struct query_request){0}, run->scope->words,
                     run->scope->result);
    if (query_sum(&scope, &groupings, &sums, error) < 0)
        return -1;
    query_sums_sort(&sums);
    const struct query_sum *worst = NULL;
    uint64_t locks_ns = 0;
    vector_for_each (sum, &sums.classes) {
        if (is_lock(query_wait_kind(run->store, sum->point.keys))) {
            worst = worst ? worst : sum;
            locks_ns += sum->values.of[QUERY_WAIT_TIME];
        }
    }
    if (!worst || !advice_matters(run, (double)locks_ns / 1e9))
        return 0;
    uint64_t gain_ns = 0;
    if (find_gain(run->store, &gain_ns, error) < 0)
        return -1;
    add_finding(run, worst, locks_ns, gain_ns);
    return 0;
}

const struct advice_rule advice_lock_contention = {
    .id = "lock-contention",
    .report = "waits",
    .explained_by = {"shared-cores"},
    .examine = examine,
};
