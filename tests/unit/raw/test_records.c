#include "unit.h"

#include "base/memory.h"
#include "raw/records.h"
#include "raw/samples.h"

static void samples_survive_packing_to_the_microsecond(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct raw_sample_list written = {0};
        struct raw_sample_list read = {0};
        for (uint64_t left = random_below(&seed, 50); left--;)
            vector_push(&written, (struct raw_sample){
                                      .time_ns = random_next(&seed) >> random_below(&seed, 64),
                                      .weight_ns = random_next(&seed) >> random_below(&seed, 64),
                                      .stack = (uint32_t)random_next(&seed),
                                      .count = 1 + random_below(&seed, UINT32_MAX),
                                      .ending = random_below(&seed, 3),
                                      .method = random_below(&seed, 3),
                                  });
        CLEANUP(buffer_deinit) struct buffer packed = {0};
        raw_pack_samples(&packed, &written);
        assert_true(raw_unpack_samples(buffer_span(&packed), &read));
        assert_int_equal(read.count, written.count);
        for (size_t i = 0; i < MIN(read.count, written.count); i++) {
            const struct raw_sample *before = &written.items[i];
            const struct raw_sample *after = &read.items[i];
            assert_int_equal(after->time_ns, before->time_ns / 1000 * 1000);
            assert_int_equal(after->weight_ns, before->weight_ns / 1000 * 1000);
            assert_true(after->stack == before->stack && after->count == before->count &&
                        after->ending == before->ending && after->method == before->method);
        }
        packed.size = random_below(&seed, packed.size);
        assert_false(raw_unpack_samples(buffer_span(&packed), &read));
        vector_deinit(&written);
        vector_deinit(&read);
    }
}

static void stacks_survive_packing(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        uint64_t first = 1 + random_below(&seed, 1000);
        struct raw_stack_list written = {0};
        struct raw_stack_list read = {0};
        for (uint64_t number = first; number < first + 30; number++)
            vector_push(&written, (struct raw_stack){random_below(&seed, number),
                                                     random_next(&seed), random_next(&seed)});
        CLEANUP(buffer_deinit) struct buffer packed = {0};
        raw_pack_stacks(&packed, first, &written);
        assert_true(raw_unpack_stacks(buffer_span(&packed), first, &read));
        assert_int_equal(read.count, written.count);
        assert_memory_equal(read.items, written.items, written.count * sizeof *written.items);
        vector_deinit(&written);
        vector_deinit(&read);
    }
}

static void a_reader_copes_with_fields_added_or_not_yet_known(void **state)
{
    (void)state;
    static const uint8_t newer[] = {5, 6, 7, 99, 99};
    struct raw_thread_end record;
    assert_true(raw_get_thread_end((struct span){newer, sizeof newer}, &record));
    assert_true(record.thread == 5 && record.time_ns == 6 && record.cpu_ns == 7);
    assert_true(raw_get_thread_end((struct span){newer, 1}, &record));
    assert_true(record.thread == 5 && record.time_ns == 0 && record.cpu_ns == 0);
}

static void records_come_back_in_order(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer records = {0};
    for (int length = 0; length < 300; length++) {
        AUTO_FREE char *text = memory_format("%*s", length, "");
        raw_put_thread_name(&records, &(struct raw_thread_name){length, text});
    }
    struct cursor cursor = cursor_over(buffer_span(&records));
    uint64_t type;
    struct span body;
    size_t count = 0;
    for (; raw_next_record(&cursor, &type, &body); count++) {
        struct raw_thread_name record = {.name = ""};
        assert_true(type == RAW_THREAD_NAME && raw_get_thread_name(body, &record));
        assert_true(record.thread == count && strlen(record.name) == count);
    }
    assert_true(count == 300 && !cursor.failed);
}

/* Each input has a heap block of its own size, so that the sanitizer sees any read past it. */
static void arbitrary_bytes_never_give_a_stack_that_is_its_own_ancestor(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct raw_stack_list stacks = {0};
    struct raw_sample_list samples = {0};
    for (int round = 0; round < 20000; round++) {
        size_t size = random_below(&seed, 24);
        AUTO_FREE uint8_t *bytes = memory_alloc(size, 1);
        for (size_t i = 0; i < size; i++)
            bytes[i] = random_below(&seed, random_below(&seed, 4) ? 6 : 256);
        struct span input = {bytes, size};
        if (raw_unpack_stacks(input, 4, &stacks))
            for (size_t i = 0; i < stacks.count; i++)
                assert_true(stacks.items[i].parent < 4 + i);
        if (raw_unpack_samples(input, &samples))
            assert_true(samples.count <= size);
        struct raw_module module;
        if (raw_get_module(input, &module))
            assert_true(strlen(module.path) + module.id.size + module.image.size <= size);
    }
    vector_deinit(&stacks);
    vector_deinit(&samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_survive_packing_to_the_microsecond),
        cmocka_unit_test(stacks_survive_packing),
        cmocka_unit_test(a_reader_copes_with_fields_added_or_not_yet_known),
        cmocka_unit_test(records_come_back_in_order),
        cmocka_unit_test(arbitrary_bytes_never_give_a_stack_that_is_its_own_ancestor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
