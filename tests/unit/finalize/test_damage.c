/* Whatever happens to a raw file, the result opens with what is sound and says so. */
#include "unit.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "raw/codec.h"
#include "recording.h"

enum {
    PROCESSES = 2,
    ROUNDS = 3,
    /* The collector's first, each process's in turn, their ends, and the collector's last. */
    CHUNKS = 1 + PROCESSES * ROUNDS + PROCESSES + 1,
    ALL_CHUNKS = (1 << CHUNKS) - 1,
};

/* The chunk of this number holds 2^number samples of 1 ms, so a count tells which were read. */
static bool holds_samples(unsigned chunk)
{
    return chunk >= 1 && chunk <= PROCESSES * ROUNDS;
}

static uint64_t samples_in(unsigned chunks)
{
    uint64_t count = 0;
    for (unsigned chunk = 0; chunk < CHUNKS; chunk++)
        count += holds_samples(chunk) ? chunks & 1U << chunk : 0;
    return count;
}

static void put_round(struct recording *recording, unsigned chunk)
{
    uint32_t round = (chunk - 1) / PROCESSES;
    if (!round)
        recording_process(recording, (struct raw_process){.pid = chunk});
    recording_stacks(recording, round + 1, STACKS({round, APP, 0x10 + round}));
    struct raw_sample_list samples = {0};
    for (uint32_t i = 0; i < 1U << chunk; i++)
        vector_push(&samples, sample_at(round * 100 + i, 1 + i % (round + 1), 1));
    recording_samples(recording, (struct raw_samples){1}, samples.items, samples.count);
    vector_deinit(&samples);
}

static struct recording *record(void **state)
{
    struct recording *recording = *state;
    uint64_t cpu_ns[PROCESSES] = {0};
    recording_collection(recording, "node", 1000, -1);
    for (unsigned chunk = 1; holds_samples(chunk); chunk++) {
        put_round(recording, chunk);
        cpu_ns[(chunk - 1) % PROCESSES] += NS_PER_MS << chunk;
        recording_seal(recording, 1 + (chunk - 1) % PROCESSES);
    }
    for (unsigned i = 0; i < PROCESSES; i++) {
        raw_put_thread_end(&recording->records, &(struct raw_thread_end){1, at_ms(400), cpu_ns[i]});
        recording_end_process(recording, 1 + i, (struct raw_process_end){at_ms(400)});
    }
    recording_end_collection(recording, 400);
    assert_int_equal(recording->chunk_ends.count, CHUNKS);
    return recording;
}

static unsigned chunk_at(const struct recording *recording, size_t offset)
{
    unsigned chunk = 0;
    while (chunk < CHUNKS && recording->chunk_ends.items[chunk] <= offset)
        chunk++;
    return chunk;
}

static const struct store *open_bytes(struct recording *recording, struct span bytes)
{
    recording_write(recording, "node", bytes);
    return recording_open(recording, true);
}

static void assert_holds(const struct store *store, unsigned chunks)
{
    assert_int_equal(store->run.sample_count, samples_in(chunks));
    assert_int_equal(store->run.sampled_cpu_ns, samples_in(chunks) * NS_PER_MS);
    assert_in_range(total_ns(store, STORE_BY_RUN), store->run.sampled_cpu_ns,
                    samples_in(ALL_CHUNKS) * NS_PER_MS);
    assert_int_equal(total_ns(store, STORE_BY_TIME), total_ns(store, STORE_BY_RUN));
    assert_int_equal(store->notes.count > 0, chunks != ALL_CHUNKS);
}

static void a_file_cut_at_any_byte_keeps_its_whole_chunks(void **state)
{
    struct recording *recording = record(state);
    for (size_t size = 0; size <= recording->file.size; size++)
        assert_holds(open_bytes(recording, (struct span){recording->file.data, size}),
                     (1U << chunk_at(recording, size)) - 1);
}

static void damage_costs_only_the_chunks_that_it_hits(void **state)
{
    struct recording *recording = record(state);
    uint64_t seed = 1;
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    for (int trial = 0; trial < 300; trial++) {
        copy.size = 0;
        buffer_add(&copy, recording->file.data, recording->file.size);
        unsigned chunks = ALL_CHUNKS;
        for (uint64_t left = 1 + random_below(&seed, 4); left--;) {
            size_t offset = random_below(&seed, copy.size);
            copy.data[offset] = recording->file.data[offset] ^ (1 + random_below(&seed, 255));
            chunks &= ~(1U << chunk_at(recording, offset));
        }
        const struct store *store = open_bytes(recording, buffer_span(&copy));
        assert_holds(store, chunks);
        assert_true(store->run.lost_record_count > 0);
    }
}

static void add_chunk(struct buffer *out, const struct recording *recording, unsigned chunk)
{
    size_t start = chunk ? recording->chunk_ends.items[chunk - 1] : 0;
    buffer_add(out, recording->file.data + start, recording->chunk_ends.items[chunk] - start);
}

static void a_chunk_that_is_gone_without_a_trace_is_noted(void **state)
{
    struct recording *recording = record(state);
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    for (unsigned gone = 0; gone < CHUNKS; gone++, copy.size = 0) {
        for (unsigned chunk = 0; chunk < CHUNKS; chunk++)
            if (chunk != gone)
                add_chunk(&copy, recording, chunk);
        assert_holds(open_bytes(recording, buffer_span(&copy)), ALL_CHUNKS & ~(1U << gone));
    }
}

static void chunks_that_repeat_or_come_out_of_order_count_once(void **state)
{
    struct recording *recording = record(state);
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    for (unsigned left = 2 * CHUNKS; left--;)
        add_chunk(&copy, recording, left % CHUNKS);
    assert_holds(open_bytes(recording, buffer_span(&copy)), ALL_CHUNKS);
}

static void records_of_a_later_version_are_passed_over(void **state)
{
    struct recording *recording = record(state);
    for (uint64_t stream = 2; stream <= 3; stream++) {
        buffer_add_text(&recording->records, "something new");
        raw_close_record(&recording->records, 0, 100000);
        recording_seal(recording, stream);
    }
    const struct store *store = open_bytes(recording, buffer_span(&recording->file));
    assert_int_equal(store->run.sample_count, samples_in(ALL_CHUNKS));
    assert_int_equal(store->processes.count, PROCESSES);
    assert_int_equal(store->run.lost_record_count, 0);
    assert_true(has_note(store, "passed over: 2"));
}

static uint64_t awkward_number(uint64_t *seed)
{
    uint64_t small = random_below(seed, 4);
    switch (random_below(seed, 4)) {
    case 0:
        return (UINT64_C(1) << 8 * random_below(seed, 8)) - small;
    case 1:
        return random_below(seed, 2) ? UINT32_MAX - small : UINT64_MAX / 2 + small;
    default:
        return small;
    }
}

static void put_nonsense(struct recording *recording, uint64_t *seed)
{
#define TYPE(number, NAME, name) number,
    static const uint64_t types[] = {RAW_RECORDS(TYPE)};
    uint64_t type = types[random_below(seed, LENGTH(types))];
    if (type == RAW_SAMPLES) {
        struct raw_samples record = {awkward_number(seed), awkward_number(seed),
                                     awkward_number(seed)};
        recording_samples(recording, record,
                          SAMPLES({awkward_number(seed), awkward_number(seed), awkward_number(seed),
                                   awkward_number(seed), random_below(seed, 4)}));
    } else if (type == RAW_STACKS) {
        recording_stacks(
            recording, awkward_number(seed),
            STACKS({awkward_number(seed), awkward_number(seed), awkward_number(seed)}));
    } else {
        size_t start = recording->records.size;
        for (uint64_t left = random_below(seed, 14); left--;)
            raw_add_number(&recording->records, awkward_number(seed));
        raw_close_record(&recording->records, start, type);
    }
}

/* Checksums cannot help here: the program may have written over what the collector stored. */
static void sound_chunks_of_nonsense_do_no_harm(void **state)
{
    struct recording *recording = *state;
    struct rusage before;
    getrusage(RUSAGE_SELF, &before);
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        if (trial % 2)
            record(state);
        for (uint64_t chunks = 1 + random_below(&seed, 8); chunks--;) {
            for (uint64_t left = random_below(&seed, 40); left--;)
                put_nonsense(recording, &seed);
            recording->records.size -= recording->records.size && !random_below(&seed, 4);
            recording_seal(recording, random_below(&seed, 4));
        }
        recording_save(recording, "node");
        const struct store *store = recording_open(recording, true);
        assert_int_equal(total_ns(store, STORE_BY_THREAD), total_ns(store, STORE_BY_RUN));
    }
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    /* An array indexed by one of these numbers would take gigabytes. */
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 1 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(a_file_cut_at_any_byte_keeps_its_whole_chunks),
        RECORDING_TEST(damage_costs_only_the_chunks_that_it_hits),
        RECORDING_TEST(a_chunk_that_is_gone_without_a_trace_is_noted),
        RECORDING_TEST(chunks_that_repeat_or_come_out_of_order_count_once),
        RECORDING_TEST(records_of_a_later_version_are_passed_over),
        RECORDING_TEST(sound_chunks_of_nonsense_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
