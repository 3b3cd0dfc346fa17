#include "unit.h"

#include "base/clock.h"
#include "recording.h"

static const struct raw_samples of_main = {.thread = 1};

/* Stack 1 is main at 0x10, which calls 2 at 0x20 and 3 at 0x30. */
static struct recording *begin(void **state, struct raw_process process)
{
    struct recording *recording = *state;
    recording_collection(recording, "node", 1000, -1);
    recording_process(recording, process);
    recording_stacks(recording, 1, STACKS({0, APP, 0x10}, {1, APP, 0x20}, {1, APP, 0x30}));
    return recording;
}

static void end_thread(struct recording *recording, uint64_t thread, uint64_t cpu_ms)
{
    raw_put_thread_end(&recording->records,
                       &(struct raw_thread_end){thread, at_ms(90), cpu_ms * NS_PER_MS});
}

static const struct store *finish(struct recording *recording, struct raw_process_end end)
{
    end.time_ns = at_ms(95);
    recording_end_process(recording, 1, end);
    recording_end_collection(recording, 100);
    recording_save(recording, "node");
    return recording_open(recording, false);
}

static void samples_are_scaled_to_their_threads_clock(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_samples(recording, of_main, SAMPLES(sample_at(4, 2, 4), sample_at(12, 3, 8)));
    recording_seal(recording, 1);
    recording_samples(recording, of_main, SAMPLES(sample_at(16, 2, 4)));
    end_thread(recording, 1, 20);
    const struct store *store = finish(recording, (struct raw_process_end){.sampling_ns = 27000});
    assert_string_equal(times_of(store, STORE_BY_TIME), "10>20=5@4 10>30=10@12 10>20=5@16");
    assert_string_equal(times_of(store, STORE_BY_RUN), "10>20=10 10>30=10");
    assert_int_equal(store->run.sample_count, 3);
    assert_int_equal(store->run.sample_cost_ns, 9000);
    assert_int_equal(store->run.elapsed_ns, 100 * NS_PER_MS);
    assert_string_equal(store->run.command, "/gone/app 'two words'");
    assert_true(store->run.finished);
    assert_int_equal(store->notes.count, 0);
}

static void rounding_loses_no_nanosecond(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_samples(recording, of_main,
                      SAMPLES(sample_at(4, 1, 4), sample_at(8, 2, 4), sample_at(12, 3, 4)));
    end_thread(recording, 1, 13);
    assert_int_equal(total_ns(finish(recording, (struct raw_process_end){0}), STORE_BY_RUN),
                     13 * NS_PER_MS);
}

static void time_that_no_sample_speaks_for_goes_to_markers(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){.startup_cpu_ns = NS_PER_MS});
    recording_samples(recording, of_main, SAMPLES(sample_at(4, 2, 4)));
    end_thread(recording, 1, 1004);
    end_thread(recording, 2, 3);
    const struct store *store =
        finish(recording, (struct raw_process_end){.unsampled_cpu_ns = 7 * NS_PER_MS});
    assert_string_equal(times_of(store, STORE_BY_THREAD), "[Program startup]=1 10>20=4 "
                                                          "[Unsampled]=1000 [Unsampled]=3 "
                                                          "[Unsampled threads]=7");
    assert_int_equal(store->run.thread_count, 2);
}

static void samples_are_not_stretched_over_those_that_were_lost(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_samples(recording, of_main, SAMPLES(sample_at(4, 2, 4)));
    raw_put_lost(&recording->records, &(struct raw_lost){2});
    end_thread(recording, 1, 12);
    const struct store *store = finish(recording, (struct raw_process_end){0});
    assert_string_equal(times_of(store, STORE_BY_RUN), "10>20=4 [Unsampled]=8");
    assert_int_equal(store->run.lost_record_count, 2);
    assert_true(has_note(store, "2 records were lost"));
}

static void doubtful_stacks_hang_under_markers(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_stacks(recording, 4, STACKS({1, 0, 0x7f00}));
    recording_stacks(recording, 9, STACKS({7, APP, 0x90}));
    recording_samples(recording, of_main,
                      SAMPLES(sample_at(1, 2, 1), {at_ms(2), 2 * NS_PER_MS, 2, 1, RAW_STACK_CUT},
                              {at_ms(3), 3 * NS_PER_MS, 2, 1, RAW_STACK_TOO_DEEP},
                              sample_at(4, 0, 4), sample_at(5, 4, 5), sample_at(6, 6, 6),
                              sample_at(7, 9, 7)));
    const struct store *store = finish(recording, (struct raw_process_end){0});
    assert_string_equal(times_of(store, STORE_BY_RUN),
                        "10>20=1 [Incomplete stack]>10>20=2 [Stack too deep]>10>20=3 [Other]=4 "
                        "10>[Unknown code]=5 [Lost stack]=6 [Lost stack]>90=7");
    assert_int_equal(store->run.complete_stack_count, 2);
}

static void our_own_code_is_no_caller_and_its_time_is_overhead(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_stacks(recording, 4,
                     STACKS({1, OUR_RUNTIME, 0xa}, {4, APP, 0x20}, {4, OUR_RUNTIME, 0xb}));
    recording_samples(
        recording, of_main,
        SAMPLES(sample_at(1, 2, 1), sample_at(2, 5, 2), sample_at(3, 6, 4), sample_at(4, 4, 5)));
    assert_string_equal(times_of(finish(recording, (struct raw_process_end){0}), STORE_BY_RUN),
                        "10>20=3 10>0!=9");
}

static void a_stack_may_be_deeper_than_ours(void **state)
{
    enum {
        DEPTH = 300000
    };
    struct recording *recording = begin(state, (struct raw_process){0});
    struct raw_stack_list chain = {0};
    for (uint32_t parent = 3; parent < DEPTH; parent++)
        vector_push(&chain, (struct raw_stack){parent, APP, 0x30});
    recording_stacks(recording, 4, chain.items, chain.count);
    vector_deinit(&chain);
    recording_samples(recording, of_main, SAMPLES(sample_at(1, DEPTH, 1)));
    /* All but stack 2, which has no sample, and with the empty one. */
    assert_int_equal(finish(recording, (struct raw_process_end){0})->stacks.count, DEPTH);
}

static void past_the_data_limit_samples_count_but_have_no_time(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    recording_samples(recording, (struct raw_samples){1, .window_ns = NS_PER_S},
                      SAMPLES(sample_at(4, 2, 4)));
    recording_samples(recording, (struct raw_samples){1, .untimed = 1},
                      SAMPLES({at_ms(8), 12 * NS_PER_MS, 3, .count = 3}));
    const struct store *store = finish(recording, (struct raw_process_end){0});
    assert_string_equal(times_of(store, STORE_BY_TIME), "10>20=4@4");
    assert_string_equal(times_of(store, STORE_BY_RUN), "10>20=4 10>30=12");
    assert_int_equal(store->run.sample_count, 4);
    assert_int_equal(store->run.timeline_end_ns, 8 * NS_PER_MS);
    assert_int_equal(store->run.timeline_window_ns, NS_PER_S);
    assert_true(has_note(store, "-data-limit"));
}

static void a_thread_has_its_own_name_or_its_routines_or_its_programs(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){0});
    for (uint64_t thread = 2; thread <= 3; thread++) {
        raw_put_thread(&recording->records, &(struct raw_thread){thread, thread, at_ms(1), 1});
        raw_put_thread_name(&recording->records, &(struct raw_thread_name){thread, "app"});
    }
    raw_put_thread_name(&recording->records, &(struct raw_thread_name){3, "writer"});
    const struct store *store = finish(recording, (struct raw_process_end){0});
    assert_int_equal(store->threads.count, 3);
    assert_string_equal(store->threads.items[0].name, "app");
    assert_string_equal(store->threads.items[1].name, "[app]"); /* all code of a missing file */
    assert_string_equal(store->threads.items[2].name, "writer");
}

static void a_thread_that_lives_through_an_exec_counts_once(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){.pid = 7, .start_ticks = 1});
    recording_end_process(recording, 2, (struct raw_process_end){.ending = RAW_PROCESS_REPLACED});
    recording_process(recording, (struct raw_process){.pid = 7, .start_ticks = 1});
    recording_end_process(recording, 3, (struct raw_process_end){0});
    recording_process(recording, (struct raw_process){.pid = 7, .start_ticks = 2});
    const struct store *store = finish(recording, (struct raw_process_end){0});
    assert_int_equal(store->processes.count, 3);
    assert_int_equal(store->run.thread_count, 2);
}

static void processes_that_were_killed_or_ran_on_are_named(void **state)
{
    struct recording *recording = begin(state, (struct raw_process){.pid = 7});
    recording_end_process(recording, 2, (struct raw_process_end){.ending = RAW_PROCESS_KILLED});
    recording_process(recording, (struct raw_process){.pid = 8});
    const struct store *store =
        finish(recording, (struct raw_process_end){.ending = RAW_PROCESS_RAN_ON});
    assert_true(has_note(store, "app (PID 7) was killed"));
    assert_true(has_note(store, "app (PID 8) was still running"));
}

static void pauses_add_up_until_the_collection_stops(void **state)
{
    struct recording *recording = *state;
    recording_collection(recording, "node", 1000, -1);
    const struct raw_state states[] = {{at_ms(0), RAW_PAUSED},
                                       {at_ms(10), RAW_RUNNING},
                                       {at_ms(50), RAW_PAUSED},
                                       {at_ms(70), RAW_STOPPED}};
    for (size_t i = 0; i < LENGTH(states); i++)
        raw_put_state(&recording->records, &states[i]);
    recording_end_collection(recording, 100);
    recording_save(recording, "node");
    const struct store *store = recording_open(recording, false);
    assert_int_equal(store->run.paused_ns, 30 * NS_PER_MS);
    assert_int_equal(store->run.elapsed_ns, 70 * NS_PER_MS);
}

static void hosts_share_stacks_and_one_time_axis_but_not_their_pids(void **state)
{
    struct recording *recording = *state;
    const char *const hosts[] = {"late", "punctual"};
    for (int rank = 0; rank < 2; rank++) {
        recording_collection(recording, hosts[rank], rank ? 1000 : 1030, rank);
        recording_process(recording, (struct raw_process){.pid = 7});
        if (rank)
            recording_stacks(recording, 1, STACKS({0, APP, 0x99}, {0, APP, 0x10}, {2, APP, 0x20}));
        else
            recording_stacks(recording, 1, STACKS({0, APP, 0x10}, {1, APP, 0x20}));
        recording_samples(recording, of_main, SAMPLES(sample_at(4, 2 + rank, 4)));
        raw_put_note(&recording->records, &(struct raw_note){"Said by both."});
        recording_end_process(recording, 1, (struct raw_process_end){at_ms(90)});
        recording_end_collection(recording, 100);
        recording_save(recording, hosts[rank]);
    }
    const struct store *store = recording_open(recording, false);
    assert_string_equal(times_of(store, STORE_BY_RUN), "10>20=8");
    assert_string_equal(times_of(store, STORE_BY_TIME), "10>20=4@34 10>20=4@4");
    assert_int_equal(store->run.elapsed_ns, 130 * NS_PER_MS);
    assert_int_equal(store->run.thread_count, 2);
    assert_int_equal(store->notes.count, 1);
    for (int rank = 0; rank < 2; rank++) {
        assert_int_equal(store->processes.items[rank].rank, rank);
        assert_string_equal(store->hosts.items[store->processes.items[rank].host].name,
                            hosts[rank]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(samples_are_scaled_to_their_threads_clock),
        RECORDING_TEST(rounding_loses_no_nanosecond),
        RECORDING_TEST(time_that_no_sample_speaks_for_goes_to_markers),
        RECORDING_TEST(samples_are_not_stretched_over_those_that_were_lost),
        RECORDING_TEST(doubtful_stacks_hang_under_markers),
        RECORDING_TEST(our_own_code_is_no_caller_and_its_time_is_overhead),
        RECORDING_TEST(a_stack_may_be_deeper_than_ours),
        RECORDING_TEST(past_the_data_limit_samples_count_but_have_no_time),
        RECORDING_TEST(a_thread_has_its_own_name_or_its_routines_or_its_programs),
        RECORDING_TEST(a_thread_that_lives_through_an_exec_counts_once),
        RECORDING_TEST(processes_that_were_killed_or_ran_on_are_named),
        RECORDING_TEST(pauses_add_up_until_the_collection_stops),
        RECORDING_TEST(hosts_share_stacks_and_one_time_axis_but_not_their_pids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
