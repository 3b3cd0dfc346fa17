/* The sums of every probe, and the calls in which threads last stood. A family of sums becomes the
 * family of facts of the same name, with its stacks translated, so a new one needs nothing here. */
#include "raw/sums.h"

#include "finalize/import.h"

_Static_assert((int)RAW_SUM_KEYS == STORE_KEYS_MAX && (int)RAW_SUM_VALUES == STORE_VALUES_MAX,
               "a sum is a fact");

struct sums {
    struct map numbers; /* by family and thread */
    VECTOR(struct store_track) tracks;
};

static void deinit_stream(void *state)
{
    struct sums *sums = state;
    map_deinit(&sums->numbers);
    vector_deinit(&sums->tracks);
}

/* STORE_FAMILY_COUNT for one that a later version added. */
static enum store_family family_of(uint64_t number)
{
    switch (number) {
#define FAMILY_CASE(number, name, stack_keys) \
    case number:                              \
        return STORE_##name;
        RAW_SUM_FAMILIES(FAMILY_CASE)
    default:
        return STORE_FAMILY_COUNT;
    }
}

static void add_sum(struct import_stream *stream, const struct raw_sum *sum,
                    const struct raw_sums *record)
{
    struct sums *sums = IMPORT_STATE(stream, sums);
    enum store_family family = family_of(sum->family);
    if (family == STORE_FAMILY_COUNT) {
        stream->import->unknown_records++;
        return;
    }
    struct store_fact fact = {
        .time_ns = import_time_ns(stream, record->from_ns / 2 + record->to_ns / 2),
        .thread = import_thread(stream, sum->thread),
        .stack = import_referred_stack(stream, sum->stack),
    };
    const struct store_family_shape *shape = &store_family_shapes[family];
    for (size_t i = 0; i < shape->key_count; i++) {
        bool is_stack = shape->stack_keys >> i & 1 && sum->keys[i];
        fact.keys[i] = is_stack ? import_referred_stack(stream, sum->keys[i]) : sum->keys[i];
    }
    memcpy(fact.values, sum->values, sizeof fact.values);
    if (!stream->import->writer)
        return;
    uint32_t key[] = {family, fact.thread};
    bool added;
    uint32_t number = map_add(&sums->numbers, key, sizeof key, &added);
    if (added)
        vector_push(&sums->tracks, (struct store_track){family, fact.thread});
    store_track_add(stream->import->writer, &sums->tracks.items[number], &fact, !record->untimed);
}

static bool read_sums(struct import_stream *stream, struct span body)
{
    struct raw_sums record;
    if (!raw_get_sums(body, &record))
        return false;
    struct cursor packed = cursor_over(record.packed);
    for (struct raw_sum sum; raw_unpack_sum(&packed, &sum);)
        add_sum(stream, &sum, &record);
    struct store_run *run = &stream->import->store.run;
    if (!record.untimed && record.to_ns > record.from_ns)
        run->sum_window_ns = MAX(run->sum_window_ns, record.to_ns - record.from_ns);
    return !packed.failed;
}

static bool read_standing(struct import_stream *stream, struct span body)
{
    struct raw_standing record;
    if (!raw_get_standing(body, &record))
        return false;
    uint32_t number = import_thread(stream, record.thread);
    uint32_t stack = record.stack ? import_referred_stack(stream, record.stack) : 0;
    struct store_thread *thread = &stream->import->store.threads.items[number];
    thread->standing_stack = stack;
    thread->standing_since_ns = stack ? import_time_ns(stream, record.since_ns) : 0;
    return true;
}

static void close_tracks(struct import_stream *stream)
{
    struct sums *sums = IMPORT_STATE(stream, sums);
    vector_for_each (track, &sums->tracks)
        store_track_close(stream->import->writer, track);
}

const struct import_family import_sums_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_SUMS, IMPORT_MEASURE, read_sums},
            {RAW_STANDING, IMPORT_MEASURE, read_standing},
            {0},
        },
    .stream_state_bytes = sizeof(struct sums),
    .end_pass = {[IMPORT_MEASURE] = close_tracks},
    .deinit_stream = deinit_stream,
};
