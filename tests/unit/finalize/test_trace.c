/* Made-up traces of up to three ranks, each on a node of its own. Events are given in true time and
 * logged by the node's clock, which may be wrong in its offset, its rate and its time of day. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "raw/events.h"
#include "recording.h"
#include "store/event_block.h"
#include "unit.h"

enum {
    RANKS_MAX = 3,
    WORLD = 1,
    OTHER = 2,
    CALL_NS = 200,
    LATENCY_NS = 2000,
};

struct node {
    int64_t offset_ns;
    double drift;
    double bend_ns; /* how far the clock strays from a line, in the middle of a second */
    int64_t day_error_ns;
    const char *domain; /* or NULL for one of its own */
    bool missing, killed;

    struct raw_event_packer packer;
    struct buffer states;
    uint64_t order;
};

struct job {
    struct node nodes[RANKS_MAX];
    int size;
};

static uint64_t reading_ns(const struct node *node, uint64_t time_ns)
{
    double seconds = (double)time_ns / 1e9;
    double error_ns = node->drift * (double)time_ns + 4 * node->bend_ns * seconds * (1 - seconds);
    uint64_t read_ns = at_ms(0) + time_ns + (uint64_t)(node->offset_ns + (int64_t)error_ns);
    return read_ns - read_ns % RAW_EVENT_TICK_NS;
}

static void log_event(struct node *node, uint64_t time_ns, struct raw_event event)
{
    event.time_ns = reading_ns(node, time_ns);
    raw_pack_event(&node->packer, &event);
}

static void begin(struct job *job)
{
    for (struct node *node = job->nodes; node < job->nodes + job->size; node++)
        for (uint64_t number = WORLD; number <= OTHER; number++) {
            log_event(node, 0,
                      (struct raw_event){RAW_EVENT_COMMUNICATOR,
                                         .communicator = {number, 70 + number, job->size}});
            log_event(node, 0,
                      (struct raw_event){RAW_EVENT_MEMBERS, .members = {number, 0, 1, job->size}});
        }
}

static void call(struct node *node, uint64_t start_ns, uint64_t end_ns, struct raw_event detail)
{
    log_event(node, end_ns,
              (struct raw_event){RAW_EVENT_CALL, .call = {reading_ns(node, start_ns)}});
    log_event(node, end_ns, detail);
}

static void send_at(struct node *node, uint64_t time_ns, struct raw_event_send send)
{
    send.order = ++node->order;
    call(node, time_ns, time_ns + CALL_NS, (struct raw_event){RAW_EVENT_SEND, .send = send});
}

static void receive_at(struct node *node, uint64_t time_ns, struct raw_event_receive receive)
{
    receive.order = receive.order ? receive.order : ++node->order;
    call(node, time_ns - CALL_NS, time_ns,
         (struct raw_event){RAW_EVENT_RECEIVE, .receive = receive});
}

/* One message in eight is nearly as quick as can be, and the others take up to 50 times as long. */
static void transfer(struct job *job, int from, int to, uint64_t time_ns)
{
    uint64_t chance = (time_ns * UINT64_C(0x9e3779b97f4a7c15)) >> 40;
    uint64_t delay_ns = LATENCY_NS + (chance >> 3) % (chance % 8 ? 50 * LATENCY_NS : 100);
    send_at(&job->nodes[from], time_ns, (struct raw_event_send){WORLD, to, 0, 8});
    receive_at(&job->nodes[to], time_ns + delay_ns, (struct raw_event_receive){WORLD, from, 0, 8});
}

/* For a second, each rank exchanges a message with the next every millisecond. */
static void exchange(struct job *job)
{
    for (uint64_t time_ns = NS_PER_MS; time_ns <= NS_PER_S; time_ns += NS_PER_MS)
        for (int rank = 0; rank + 1 < job->size; rank++) {
            transfer(job, rank, rank + 1, time_ns + rank * 400000UL);
            transfer(job, rank + 1, rank, time_ns + rank * 400000UL + 200000);
        }
}

static void barrier(struct job *job, uint64_t time_ns, uint64_t sequence)
{
    struct raw_event event = {RAW_EVENT_COLLECTIVE,
                              .collective = {WORLD, sequence, RAW_COLLECTIVE_BARRIER, -1}};
    for (int rank = 0; rank < job->size; rank++)
        call(&job->nodes[rank], time_ns, time_ns + LATENCY_NS, event);
}

static void save_node(struct recording *recording, struct job *job, int rank)
{
    const char host[] = {(char)('a' + rank), 0};
    struct node *node = &job->nodes[rank];
    struct buffer *records = &recording->records;
    uint64_t start_ns = reading_ns(node, 0);
    raw_put_collection(records, &(struct raw_collection){
                                    .analysis = "trace",
                                    .host = host,
                                    .clock_domain = node->domain ? node->domain : host,
                                    .start_ns = start_ns,
                                    .start_realtime_ns = 1000 * NS_PER_S + node->day_error_ns,
                                    .rank = rank,
                                    .rank_count = job->size,
                                });
    if (!node->killed)
        raw_put_collection_end(records, &(struct raw_collection_end){start_ns + 2 * NS_PER_S});
    recording_seal(recording, 0);
    raw_put_process(records, &(struct raw_process){.pid = 9, .time_ns = start_ns, .rank = rank});
    raw_put_thread(records, &(struct raw_thread){1, 9, start_ns});
    buffer_add(records, node->states.data, node->states.size);
    raw_put_packed_events(records, 1, &node->packer);
    if (!node->killed)
        raw_put_process_end(records, &(struct raw_process_end){start_ns + 2 * NS_PER_S});
    recording_seal(recording, 1);
    recording_save(recording, host);
}

static const struct store *finish(struct recording *recording, struct job *job)
{
    for (int rank = 0; rank < job->size; rank++) {
        if (!job->nodes[rank].missing)
            save_node(recording, job, rank);
        raw_event_packer_deinit(&job->nodes[rank].packer);
        buffer_deinit(&job->nodes[rank].states);
    }
    const struct store *store = recording_open(recording, true);
    assert_int_equal(store->traces.count, 1);
    return store;
}

static void keep(void *context, const struct store_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push((struct store_events *)context, events[i]);
}

/* A thread's events within a time. Valid until the next call. */
static const struct store_events *events_in(const struct store *store, uint32_t thread,
                                            uint64_t from_ns, uint64_t to_ns)
{
    static struct store_events events;
    events.count = 0;
    struct error error;
    assert_int_equal(store_scan_events(store, thread, from_ns, to_ns, keep, &events, &error), 0);
    return &events;
}

static const struct store_events *events_of(const struct store *store, uint32_t thread)
{
    return events_in(store, thread, 0, UINT64_MAX);
}

/* For each of a thread's receives, the microsecond in which its message was sent, or "-". */
static const char *senders_of(const struct store *store, uint32_t thread)
{
    static struct buffer text;
    text.size = 0;
    const struct store_events *events = events_of(store, thread);
    vector_for_each (event, events) {
        if (event->kind == STORE_EVENT_RECEIVE && event->flags & STORE_EVENT_MATCHED)
            buffer_add_format(&text, "%d ", (int)(event->partner_ns / 1000));
        else if (event->kind == STORE_EVENT_RECEIVE)
            buffer_add_text(&text, "- ");
    }
    return buffer_text(&text);
}

/* Judges by the events at both ends, not by what either says of the other. */
static void assert_causal(const struct store *store)
{
    size_t count = store->traces.items->matched_count;
    AUTO_FREE int64_t *flights_ns = memory_alloc(count + 1, sizeof *flights_ns);
    size_t end_count = 0;
    for (uint32_t thread = 0; thread < store->threads.count; thread++) {
        uint64_t last_ns = 0;
        const struct store_events *events = events_of(store, thread);
        vector_for_each (event, events) {
            assert_true(event->kind >= STORE_EVENT_SEND || event->start_ns >= last_ns);
            last_ns = event->end_ns;
            if (event->kind == STORE_EVENT_COLLECTIVE || !(event->flags & STORE_EVENT_MATCHED))
                continue;
            assert_in_range(event->instance, 1, count);
            flights_ns[event->instance] += event->kind == STORE_EVENT_SEND
                                               ? -(int64_t)event->start_ns
                                               : (int64_t)event->end_ns;
            end_count++;
        }
    }
    assert_int_equal(end_count, 2 * count);
    for (size_t i = 1; i <= count; i++)
        assert_true(flights_ns[i] >= 0);
}

/* At the start and at the end of the second, and within the error that is stated. */
static void assert_recovered(const struct store *store, const struct job *job, int rank)
{
    const struct store_clock *clock = &store->clocks.items[rank];
    const struct node *node = &job->nodes[rank];
    assert_true(clock->measured);
    /* The run begins when the node whose time of day is furthest behind says so. */
    double lead_ns = (double)events_of(store, 0)->items->start_ns - (double)NS_PER_MS;
    for (int second = 0; second <= 1; second++) {
        double true_ns = (double)node->offset_ns + node->drift * second * 1e9;
        double found_ns =
            (double)clock->offset_ns + (double)clock->drift_ppb * (second + lead_ns / 1e9);
        assert_true(fabs(found_ns - true_ns) < LATENCY_NS);
        assert_true(fabs(found_ns - true_ns) <= (double)clock->error_ns);
    }
}

static void offset_and_drift_are_recovered_within_a_latency_without_clamping(void **state)
{
    struct job job = {{{0},
                       {1000 * NS_PER_S, 80e-6, .day_error_ns = 3000000},
                       {-4 * (int64_t)NS_PER_S, -50e-6, .day_error_ns = -2500000000}},
                      3};
    begin(&job);
    exchange(&job);
    const struct store *store = finish(*state, &job);
    assert_int_equal(store->traces.items->matched_count, 4000);
    assert_recovered(store, &job, 1);
    assert_recovered(store, &job, 2); /* which never talks to the first */
    assert_in_range(store->clocks.items[1].error_ns, LATENCY_NS / 2, 2 * LATENCY_NS);
    assert_int_equal(store->traces.items->clamped_count, 0);
    assert_causal(store);
}

static void barriers_alone_align_clocks(void **state)
{
    struct job job = {{{0}, {77 * NS_PER_S, 30e-6, .day_error_ns = -9000000}}, 2};
    begin(&job);
    barrier(&job, NS_PER_MS, 0);
    barrier(&job, NS_PER_S, 1);
    const struct store *store = finish(*state, &job);
    assert_int_equal(store->traces.items->collective_count, 2);
    assert_int_equal(store->traces.items->partial_collective_count, 0);
    assert_recovered(store, &job, 1);
}

static void a_clock_that_wanders_is_clamped_and_its_error_is_stated(void **state)
{
    struct job job = {{{0}, {.bend_ns = 60000}, {.bend_ns = -40000}}, 3};
    begin(&job);
    exchange(&job);
    const struct store *store = finish(*state, &job);
    assert_int_equal(store->traces.items->matched_count, 4000);
    assert_in_range(store->traces.items->clamped_count, 1, 2000);
    assert_in_range(store->clocks.items[1].error_ns, 20000, 40000);
    assert_causal(store);
}

static void messages_in_one_direction_keep_their_order_but_measure_no_clock(void **state)
{
    struct job job = {{{0}, {.day_error_ns = -5000000}}, 2};
    begin(&job);
    for (uint64_t i = 1; i <= 10; i++)
        transfer(&job, 0, 1, i * NS_PER_MS);
    const struct store *store = finish(*state, &job);
    assert_int_equal(store->traces.items->matched_count, 10);
    assert_false(store->clocks.items[1].measured);
    assert_true(has_note(store, "1 of 2 clocks, first that of b, could not be measured"));
    assert_causal(store);
}

#define ON_ONE_CLOCK                                                 \
    {                                                                \
        {{.domain = "one"}, {.domain = "one"}, {.domain = "one"}}, 2 \
    }

static void messages_match_in_order_of_posting_by_communicator_and_tag(void **state)
{
    struct job job = ON_ONE_CLOCK;
    begin(&job);
    send_at(job.nodes, 1000, (struct raw_event_send){WORLD, 1, 5});
    send_at(job.nodes, 2000,
            (struct raw_event_send){WORLD, 1, 5, .flags = RAW_MESSAGE_NONBLOCKING});
    call(job.nodes, 2400, 2600,
         (struct raw_event){RAW_EVENT_SEND_END, .send_end = {2, RAW_MESSAGE_CANCELLED}});
    send_at(job.nodes, 3000,
            (struct raw_event_send){WORLD, 1, 5, .flags = RAW_MESSAGE_NONBLOCKING});
    send_at(job.nodes, 4000, (struct raw_event_send){WORLD, 1, 6});
    send_at(job.nodes, 5000, (struct raw_event_send){OTHER, 1, 5});
    receive_at(job.nodes + 1, 11000, (struct raw_event_receive){OTHER, 0, 5, .order = 1});
    receive_at(job.nodes + 1, 12000, (struct raw_event_receive){WORLD, 0, 6, .order = 2});
    receive_at(job.nodes + 1, 13000, (struct raw_event_receive){WORLD, 0, 5, .order = 4});
    receive_at(job.nodes + 1, 14000, (struct raw_event_receive){WORLD, 0, 5, .order = 3});
    const struct store *store = finish(*state, &job);
    assert_string_equal(senders_of(store, 1), "5 4 3 1 ");
    assert_int_equal(store->traces.items->unmatched_send_count, 0);
    assert_int_equal(store->clocks.count, 1);
}

static void matching_falls_back_into_step_after_a_gap_and_a_pause(void **state)
{
    struct job job = ON_ONE_CLOCK;
    begin(&job);
    struct node *receiver = job.nodes + 1;
    raw_put_state(&receiver->states, &(struct raw_state){reading_ns(receiver, 350000), RAW_PAUSED});
    raw_put_state(&receiver->states,
                  &(struct raw_state){reading_ns(receiver, 450000), RAW_RUNNING});
    for (uint64_t i = 1; i <= 6; i++) {
        if (i == 2)
            log_event(job.nodes, 250000, (struct raw_event){RAW_EVENT_GAP, .gap = {2}});
        else
            send_at(job.nodes, i * 100000, (struct raw_event_send){WORLD, 1});
        if (i != 4)
            receive_at(receiver, i * 100000 + LATENCY_NS, (struct raw_event_receive){WORLD, 0});
    }
    const struct store *store = finish(*state, &job);
    assert_string_equal(senders_of(store, 1), "100 - 300 500 600 ");
    assert_int_equal(store->traces.items->lost_event_count, 2);
    assert_true(has_note(store, "unmatched (sends: 1, receives: 1)"));
    assert_true(has_note(store, "after a pause or lost events (3)"));
}

static void a_missing_rank_leaves_the_rest_matched_and_is_told(void **state)
{
    struct job job = {{{0}, {.killed = true}, {.missing = true}}, 3};
    begin(&job);
    exchange(&job);
    barrier(&job, NS_PER_S + NS_PER_MS, 0);
    const struct store *store = finish(*state, &job);
    assert_int_equal(store->traces.items->matched_count, 2000);
    assert_true(has_note(store, "unmatched (sends: 1000, receives: 1000)"));
    assert_true(has_note(store, "For 2000 of them the other rank was not traced"));
    assert_true(has_note(store, "1 of 1 collectives lack a member"));
    assert_int_equal(vector_last(events_of(store, 0))->flags, 0);
    assert_causal(store);
}

static void unbalanced_regions_come_out_nested(void **state)
{
    struct job job = {.size = 1};
    /* Capitals enter a user's or a parallel region, and small letters leave one. */
    uint64_t time_ns = 0;
    for (const char *step = "uPUpU"; *step; step++)
        log_event(job.nodes, time_ns += 1000,
                  (struct raw_event){*step < 'a' ? RAW_EVENT_ENTER : RAW_EVENT_LEAVE,
                                     .enter = {strchr("Pp", *step) != NULL}});
    const struct store *store = finish(*state, &job);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const struct store_events *events = events_of(store, 0);
    vector_for_each (event, events)
        buffer_add_format(&text, "%c%d%s ", "UPup"[2 * event->kind + event->region],
                          (int)(event->end_ns / 1000),
                          event -> flags &STORE_EVENT_MADE_UP ? "?" : "");
    assert_string_equal(buffer_text(&text), "P2 U3 u4? p4 U5 u5? ");
    assert_true(has_note(store, "lack their begin or their end (3)"));
}

static void a_range_of_time_gives_just_its_events_across_blocks(void **state)
{
    struct job job = {.size = 1};
    for (uint64_t i = 0; i < 3UL * STORE_BLOCK_EVENTS; i++)
        log_event(job.nodes, i * 1000, (struct raw_event){RAW_EVENT_MARK});
    const struct store_events *events = events_in(finish(*state, &job), 0, 4000000, 9000000);
    assert_int_equal(events->count, 5001);
    assert_int_equal(events->items->end_ns, 4000000);
}

static void events_with_wild_fields_give_a_store_that_keeps_its_promises(void **state)
{
    uint64_t random = 1;
    for (int round = 0; round < 30; round++) {
        struct job job = {.size = 3};
        begin(&job);
        for (int i = 0; i < 900; i++) {
            uint64_t words[3 + RAW_EVENT_MAX_FIELDS];
            for (size_t j = 0; j < LENGTH(words); j++) {
                random = random * UINT64_C(6364136223846793005) + 1;
                words[j] = random >> 58 ? (random >> 32) % (j == 1 ? 12 : 3) : random << 6;
            }
            struct raw_event event = {1 + words[1] % 12, .stack = words[2]};
            memcpy(&event.receive, words + 3, sizeof event.receive);
            log_event(&job.nodes[i % 3], i * 1000UL + (round % 2 ? words[0] : 0), event);
        }
        assert_causal(finish(*state, &job));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(offset_and_drift_are_recovered_within_a_latency_without_clamping),
        RECORDING_TEST(barriers_alone_align_clocks),
        RECORDING_TEST(a_clock_that_wanders_is_clamped_and_its_error_is_stated),
        RECORDING_TEST(messages_in_one_direction_keep_their_order_but_measure_no_clock),
        RECORDING_TEST(messages_match_in_order_of_posting_by_communicator_and_tag),
        RECORDING_TEST(matching_falls_back_into_step_after_a_gap_and_a_pause),
        RECORDING_TEST(a_missing_rank_leaves_the_rest_matched_and_is_told),
        RECORDING_TEST(unbalanced_regions_come_out_nested),
        RECORDING_TEST(a_range_of_time_gives_just_its_events_across_blocks),
        RECORDING_TEST(events_with_wild_fields_give_a_store_that_keeps_its_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
