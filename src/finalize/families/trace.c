/* The events of a trace. finalize/trace does the work; here are its order, and what it tells. */
#include "finalize/trace/trace.h"

#include <inttypes.h>

static void deinit_run(void *state)
{
    struct trace *trace = state;
    vector_for_each (process, &trace->processes)
        vector_deinit(&process->holes_ns);
    vector_deinit(&trace->processes);
    map_deinit(&trace->ranks);
    map_deinit(&trace->domains);
    map_deinit(&trace->identities);
    clocks_deinit(&trace->clocks);
    tape_deinit(&trace->events);
    tape_deinit(&trace->messages);
    tape_deinit(&trace->collectives);
    sorter_deinit(&trace->blocks);
    sorter_deinit(&trace->sends);
    sorter_deinit(&trace->receives);
    sorter_deinit(&trace->parts);
    sorter_deinit(&trace->findings);
}

static void end_collectors(struct import *import)
{
    struct trace *trace = IMPORT_STATE(import, trace);
    trace->import = import;
    trace_init_sorters(trace);
}

static int64_t whole_number(double number)
{
    return (int64_t)MIN(MAX(number, -(double)CLOCKS_MAX_NS), (double)CLOCKS_MAX_NS);
}

/* What the clock read at the aligned time 0. */
static uint64_t first_reading_ns(const struct clocks_clock *clock)
{
    return clock->zero_ns - (uint64_t)whole_number(clock->line.offset_ns / (1 + clock->line.slope));
}

static void describe_clocks(struct import *import, const struct clocks *clocks)
{
    vector_for_each (clock, &clocks->items) {
        struct store_clock stored = {
            .host = clock->host,
            .measured = clock->measured,
            .offset_ns = (int64_t)(first_reading_ns(clock) - first_reading_ns(clocks->items.items)),
            .drift_ppb = whole_number(-1e9 * clock->line.slope / (1 + clock->line.slope)),
            .error_ns = clock->measured ? (uint64_t)whole_number(clock->error_ns) : 0,
        };
        vector_push(&import->store.clocks, stored);
    }
}

static void note_clocks(struct import *import, bool settled)
{
    const struct store *store = &import->store;
    size_t count = 0;
    const char *host = "";
    vector_for_each (clock, &store->clocks)
        if (!clock->measured && !count++)
            host = store->hosts.items[clock->host].name;
    if (count)
        import_note(
            import,
            "%zu of %zu clocks, first that of %s, could not be measured, for want of "
            "messages in both directions. Their events are placed by the time of day, so "
            "waits between nodes may be wrong. A barrier at the start and the end mends that.",
            count, store->clocks.count, host);
    if (!settled)
        import_note(import, "The trace's times contradict each other, so some messages still "
                            "arrive before they were sent.");
}

static void note_matching(struct import *import, const struct trace *trace)
{
    const struct store_trace *totals = &trace->totals;
    uint64_t count = totals->unmatched_send_count + totals->unmatched_receive_count;
    const char *cause = "The program never completed them, or a pause, a loss or the end of the "
                        "trace hid their other end.";
    if (trace->stranded_count)
        cause =
            arena_format(&import->texts, "For %" PRIu64 " of them the other rank was not traced.",
                         trace->stranded_count);
    if (count)
        import_note(import,
                    "Some messages are unmatched (sends: %" PRIu64 ", receives: %" PRIu64
                    "), so waits for them have no cause. %s",
                    totals->unmatched_send_count, totals->unmatched_receive_count, cause);
    if (trace->doubtful_count)
        import_note(
            import,
            "Messages after a pause or lost events (%" PRIu64
            ") were matched by their times and sizes too, and some may have the wrong partner.",
            trace->doubtful_count);
    if (totals->partial_collective_count)
        import_note(import,
                    "%" PRIu64 " of %" PRIu64 " collectives lack a member in the trace, so their "
                    "waits may be too short.",
                    totals->partial_collective_count, totals->collective_count);
    if (totals->unbalanced_count)
        import_note(import,
                    "Some regions in the trace lack their begin or their end (%" PRIu64
                    "). Open ones end with what encloses them, or at their thread's last event.",
                    totals->unbalanced_count);
}

static int failure_of(const struct trace *trace)
{
    const int failures[] = {
        trace->events.failure,   trace->messages.failure, trace->collectives.failure,
        trace->blocks.failure,   trace->sends.failure,    trace->receives.failure,
        trace->findings.failure, trace->parts.failure,    trace->clocks.messages.failure,
    };
    for (size_t i = 0; i < LENGTH(failures); i++)
        if (failures[i])
            return failures[i];
    return 0;
}

static void end_run(struct import *import)
{
    struct trace *trace = IMPORT_STATE(import, trace);
    if (!trace->totals.event_count)
        return;
    vector_for_each (clock, &trace->clocks.items)
        clock->first_ns = MIN(clock->first_ns, clock->last_ns);
    /* Collectives need no clock to be matched, and give one to the messages that do. */
    import_progress(import, "matching", 0, 2);
    trace_match_collectives(trace);
    clocks_fit(&trace->clocks);
    import_progress(import, "matching", 1, 2);
    trace_match_messages(trace);
    import_progress(import, "aligning clocks", 0, 1);
    clocks_fit(&trace->clocks);
    describe_clocks(import, &trace->clocks);
    struct clocks_clamping clamping = clocks_clamp(&trace->clocks);
    trace->totals.clamped_count = clamping.count;
    trace->totals.clamped_ns = clamping.furthest_ns;
    import_progress(import, "writing events", 0, 1);
    trace_write(trace);

    if (failure_of(trace))
        store_writer_fail(import->writer, failure_of(trace));
    vector_push(&import->store.traces, trace->totals);
    note_matching(import, trace);
    note_clocks(import, clamping.settled);
}

const struct import_family import_trace_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_EVENTS, IMPORT_SURVEY, trace_survey_events},
            {RAW_EVENTS, IMPORT_MEASURE, trace_read_events},
            {RAW_STATE, IMPORT_MEASURE, trace_read_state},
            {RAW_TRACE_LOSS, IMPORT_MEASURE, trace_read_loss},
            {0},
        },
    .run_state_bytes = sizeof(struct trace),
    .stream_state_bytes = sizeof(struct trace_stream),
    .begin_pass = {[IMPORT_MEASURE] = trace_begin_stream},
    .end_pass = {[IMPORT_MEASURE] = trace_end_stream},
    .end_collectors = end_collectors,
    .end_run = end_run,
    .deinit_stream = trace_deinit_stream,
    .deinit_run = deinit_run,
};
