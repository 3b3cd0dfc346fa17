#include "raw/event_codec.h"
#include "raw/records.h"
#include "unit.h"

enum {
    SERIES = 200,
    EVENTS = 100,
};

static uint64_t random_number(uint64_t *seed)
{
    uint64_t number = random_next(seed) >> random_below(seed, 64);
    return random_below(seed, 4) ? number : -number;
}

static uint64_t random_time(uint64_t *seed, uint64_t from_ns, uint64_t to_ns)
{
    return from_ns +
           random_below(seed, (to_ns - from_ns) / RAW_EVENT_TICK_NS + 1) * RAW_EVENT_TICK_NS;
}

/* Any event that keeps the rules. */
static void make_event(uint64_t *seed, uint64_t previous_ns, struct raw_event *event)
{
#define KIND(number, NAME, name) RAW_EVENT_##NAME,
    static const enum raw_event_kind kinds[] = {RAW_EVENT_KINDS(KIND)};
    memset(event, 0, sizeof *event);
    event->kind = kinds[random_below(seed, LENGTH(kinds))];
    event->stack = random_number(seed);
    event->time_ns =
        random_time(seed, previous_ns, previous_ns + (UINT64_C(1) << random_below(seed, 50)));
#define MAKE_number random_number(seed)
#define MAKE_integer ((int64_t)random_number(seed))
#define MAKE_serial random_number(seed)
#define MAKE_start random_time(seed, previous_ns, event->time_ns)
#define MAKE_earlier (random_below(seed, 2) ? random_time(seed, 0, event->time_ns) : 0)
#define MAKE_FIELD(type, name) fields->name = MAKE_##type;
#define MAKE_KIND(number, NAME, name)                                           \
    if (event->kind == (number)) {                                              \
        __attribute__((unused)) struct raw_event_##name *fields = &event->name; \
        RAW_EVENT_##NAME##_FIELDS(MAKE_FIELD)                                   \
    }
    RAW_EVENT_KINDS(MAKE_KIND)
}

static struct raw_event_unpacker unpacker_of(const struct raw_event_packer *packer)
{
    return (struct raw_event_unpacker){cursor_over(buffer_span(&packer->shapes)),
                                       cursor_over(buffer_span(&packer->times))};
}

static void pack_series(uint64_t *seed, struct raw_event_packer *packer, struct raw_event *events)
{
    for (size_t i = 0; i < EVENTS; i++) {
        make_event(seed, i ? events[i - 1].time_ns : 0, &events[i]);
        raw_pack_event(packer, &events[i]);
    }
}

static void every_record_gives_back_its_events(void **state)
{
    (void)state;
    uint64_t seed = 1;
    CLEANUP(raw_event_packer_deinit) struct raw_event_packer packer = {0};
    for (size_t series = 0; series < SERIES; series++) {
        CLEANUP(buffer_deinit) struct buffer records = {0};
        struct raw_event events[EVENTS], read;
        pack_series(&seed, &packer, events);
        raw_put_packed_events(&records, 7, &packer);

        struct cursor cursor = cursor_over(buffer_span(&records));
        uint64_t type;
        struct span body;
        struct raw_events record;
        assert_true(raw_next_record(&cursor, &type, &body) && type == RAW_EVENTS);
        assert_true(raw_get_events(body, &record) && record.thread == 7 && record.count == EVENTS);
        struct raw_event_unpacker unpacker = {cursor_over(record.shapes),
                                              cursor_over(record.times)};
        for (size_t i = 0; i < EVENTS; i++) {
            memset(&read, 0, sizeof read);
            assert_true(raw_unpack_event(&unpacker, &read));
            assert_memory_equal(&read, &events[i], sizeof read);
        }
        assert_false(raw_unpack_event(&unpacker, &read) || unpacker.shapes.failed);
    }
}

static uint64_t invert(void *context, uint64_t stack)
{
    (void)context;
    return ~stack;
}

static void repacking_changes_only_the_stacks(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t round = 0; round < SERIES; round++) {
        CLEANUP(raw_event_packer_deinit) struct raw_event_packer packer = {0};
        struct raw_event events[EVENTS], read;
        struct raw_event_history history = {0};
        struct raw_event_series series = {.latest_ns = INT64_MAX, .renumber = invert};
        uint8_t bytes[EVENTS * RAW_EVENT_MAX_BYTES], *next = bytes;
        for (size_t i = 0; i < EVENTS; i++) {
            make_event(&seed, history.time_ns, &events[i]);
            raw_encode_event(&history, &events[i], &next, &next);
            if (i + 1 < EVENTS && random_below(&seed, 10))
                continue;
            series.bytes = (struct span){bytes, (size_t)(next - bytes)};
            assert_true(raw_repack_events(&packer, &series));
            next = bytes;
        }
        struct raw_event_unpacker unpacker = unpacker_of(&packer);
        for (size_t i = 0; i < EVENTS; i++) {
            memset(&read, 0, sizeof read);
            assert_true(raw_unpack_event(&unpacker, &read));
            events[i].stack = events[i].stack ? ~events[i].stack : 0;
            assert_memory_equal(&read, &events[i], sizeof read);
        }
    }
}

static void times_are_cut_to_ticks_and_never_step_back(void **state)
{
    (void)state;
    static const struct {
        uint64_t start_ns, end_ns, read_start_ns, read_end_ns;
    } calls[] = {{803, 1607, 800, 1600},
                 {1500, 2400, 1600, 2400},
                 {0, 2000, 2400, 2400},
                 {4000, 3200, 3200, 3200}};
    CLEANUP(raw_event_packer_deinit) struct raw_event_packer packer = {0};
    for (size_t i = 0; i < LENGTH(calls); i++)
        raw_pack_event(&packer, &(struct raw_event){RAW_EVENT_CALL, calls[i].end_ns,
                                                    .call = {calls[i].start_ns}});
    struct raw_event_unpacker unpacker = unpacker_of(&packer);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        struct raw_event read;
        assert_true(raw_unpack_event(&unpacker, &read));
        assert_int_equal(read.call.start_ns, calls[i].read_start_ns);
        assert_int_equal(read.time_ns, calls[i].read_end_ns);
    }
}

static void damaged_events_still_keep_the_rules(void **state)
{
    (void)state;
    uint64_t seed = 3;
    size_t refused = 0;
    for (size_t series = 0; series < SERIES; series++) {
        CLEANUP(raw_event_packer_deinit) struct raw_event_packer packer = {0};
        struct raw_event events[EVENTS], read;
        pack_series(&seed, &packer, events);
        struct buffer *hit = series % 2 ? &packer.times : &packer.shapes;
        for (size_t i = 0; i < 4; i++)
            hit->data[random_below(&seed, hit->size)] = (uint8_t)random_next(&seed);
        struct raw_event_unpacker unpacker = unpacker_of(&packer);
        for (uint64_t last_ns = 0; raw_unpack_event(&unpacker, &read); last_ns = read.time_ns) {
            assert_in_range(read.time_ns, last_ns, INT64_MAX);
            if (read.kind == RAW_EVENT_CALL)
                assert_in_range(read.call.start_ns, last_ns, read.time_ns);
            if (read.kind == RAW_EVENT_RECEIVE)
                assert_in_range(read.receive.posted_ns, 0, read.time_ns);
        }
        refused += unpacker.shapes.failed;
    }
    assert_true(refused > SERIES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_gives_back_its_events),
        cmocka_unit_test(repacking_changes_only_the_stacks),
        cmocka_unit_test(times_are_cut_to_ticks_and_never_step_back),
        cmocka_unit_test(damaged_events_still_keep_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
