/* Ranks wait in a receive for a message that has not been sent yet. Only a trace shows this. */
#include "advice/rule.h"
#include "query/balance.h"
#include "query/user_code.h"
#include "query/waits.h"

static bool is_late_sender(const struct query_sum *sum)
{
    return strcmp(query_wait_kind(sum->point.store, sum->point.keys), STORE_LATE_SENDER) == 0;
}

static double seconds_of(const struct query_sum *sum)
{
    return (double)sum->values.of[QUERY_WAIT_TIME] / 1e9;
}

/* What the costliest cause's rank ran while it was waited for at this send. */
static int find_cause(const struct advice_case *run, const struct query_sum *send,
                      struct query_point *cause, struct error *error)
{
    CLEANUP(query_sums_deinit) struct query_sums sums = {0};
    int status = advice_sum(
        run, &query_waits_family,
        (struct query_groupings){{&query_by_wait_kind, &query_by_sync_object, &query_by_cause}, 3},
        &sums, error);
    *cause = send->point;
    vector_for_each (sum, &sums.classes) {
        if (is_late_sender(sum) &&
            query_by_sync_object.key(&sum->point) == query_by_sync_object.key(&send->point)) {
            *cause = sum->point;
            break;
        }
    }
    return status;
}

static void add_finding(const struct advice_case *run, const struct query_balance *balance,
                        const struct query_sum *send, const struct query_point *cause,
                        double gain_s)
{
    const struct store *store = run->store;
    struct arena *arena = run->arena;
    int rank = (int)(cause->keys[STORE_WAIT_LATE_RANK] - 1);
    uint32_t work = (uint32_t)cause->keys[STORE_WAIT_CAUSE];
    const struct store_frame *frame = query_user_frame(store, work);
    const char *doing = "";
    if (frame && store->functions.items[frame->function].module)
        doing = arena_format(arena, ", which is in %s meanwhile",
                             store->functions.items[frame->function].name);
    else if (frame && strcmp(store->functions.items[frame->function].name, STORE_OFF_CPU) == 0)
        doing = ", which sleeps or is blocked meanwhile";

    /* Sending sooner does not shorten the rank that has the most work. */
    bool is_overloaded = balance->imbalance_s > gain_s / 2 && balance->latest->number == rank;
    uint32_t call = (uint32_t)cause->keys[STORE_WAIT_OBJECT];
    struct advice_finding finding = {
        .cause = arena_format(arena, "rank %d sends late", rank),
        .evidence =
            arena_format(arena, "Receivers wait %s in all for this send, most for rank %d%s.",
                         advice_seconds(arena, seconds_of(send)), rank, doing),
        .action = is_overloaded
                      ? arena_format(arena,
                                     "Rank %d has the most to do: cut what it does before "
                                     "this send, or move some to the ranks that wait.",
                                     rank)
                      : "Send before the work that the message does not need, or let the receiver "
                        "work between MPI_Irecv and MPI_Wait.",
        .place = advice_place_of_stack(store, store->stacks.items[call].parent),
        .gain_s = gain_s,
    };
    advice_add(run, finding);
}

static int examine(const struct advice_case *run, struct error *error)
{
    if (!query_is_trace(run->store))
        return 0;
    CLEANUP(query_sums_deinit) struct query_sums calls = {0};
    CLEANUP(query_balance_deinit) struct query_balance balance = {0};
    if (advice_sum(run, &query_waits_family,
                   (struct query_groupings){{&query_by_wait_kind, &query_by_sync_object}, 2},
                   &calls, error) < 0 ||
        query_balance(run->store, &balance, error) < 0)
        return -1;
    const struct query_sum *worst = NULL;
    double senders_s = 0;
    double all_s = 0;
    vector_for_each (call, &calls.classes) {
        all_s += call->point.keys[STORE_WAIT_LATE_RANK] ? seconds_of(call) : 0;
        if (is_late_sender(call)) {
            senders_s += seconds_of(call);
            worst = worst ? worst : call;
        }
    }
    if (!worst || !balance.has_mpi)
        return 0;
    /* A receiver that was held up is then waited for in turn, perhaps in a collective. */
    double gain_s = MIN(all_s, 2 * senders_s) / (double)balance.ranks.count;
    if (!advice_matters(run, gain_s))
        return 0;
    struct query_point cause;
    if (find_cause(run, worst, &cause, error) < 0)
        return -1;
    add_finding(run, &balance, worst, &cause, gain_s);
    return 0;
}

const struct advice_rule advice_late_sender = {
    .id = "late-sender",
    .report = "waits",
    .explained_by = {"shared-cores", "outside-load", "lock-contention", "openmp-imbalance",
                     "serial-time", "small-messages"},
    .examine = examine,
};
