#include "unit.h"

#include "base/arena.h"
#include "base/map.h"

static void a_map_numbers_keys_in_the_order_first_seen(void **state)
{
    (void)state;
    enum {
        KEY_COUNT = 5000
    };
    static uint32_t expected[KEY_COUNT]; /* the key's number + 1, or 0 */
    uint32_t seen_count = 0;
    uint64_t seed = 1;
    CLEANUP(map_deinit) struct map map = {0};
    for (int round = 0; round < 4 * KEY_COUNT; round++) {
        /* Keys of zeros that differ only in their length are among these, as is the empty one. */
        uint64_t choice = random_below(&seed, KEY_COUNT);
        uint8_t key[20] = {choice / 20};
        size_t size = choice % 20;
        choice = size ? choice : 0;
        assert_int_equal(map_find(&map, key, size),
                         expected[choice] ? expected[choice] - 1 : MAP_ABSENT);
        bool added;
        uint32_t number = map_add(&map, key, size, &added);
        assert_int_equal(added, !expected[choice]);
        if (added)
            expected[choice] = ++seen_count;
        assert_int_equal(number, expected[choice] - 1);
        assert_true(span_equal(map_key(&map, number), (struct span){key, size}));
    }
    assert_int_equal(map.count, seen_count);
}

static void arena_blocks_are_zeroed_aligned_and_apart(void **state)
{
    (void)state;
    uint64_t seed = 2;
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct span blocks[250];
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        size_t size = random_below(&seed, (uint64_t)1 << random_below(&seed, 19));
        uint8_t *block = arena_alloc(&arena, size, 1);
        assert_int_equal((uintptr_t)block % _Alignof(max_align_t), 0);
        for (size_t at = 0; at < size; at++)
            block[at] += i + 1;
        blocks[i] = (struct span){block, size};
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        for (size_t at = 0; at < blocks[i].size; at++)
            assert_int_equal(blocks[i].data[at], i + 1);
}

static void a_vector_extends_with_zeros_over_old_items(void **state)
{
    (void)state;
    VECTOR(int) numbers = {0};
    for (int i = 1; i <= 1000; i++)
        vector_push(&numbers, i);
    numbers.count = 100;
    vector_extend(&numbers, 3000);
    int sum = 0;
    vector_for_each (number, &numbers)
        sum += *number;
    assert_int_equal(numbers.count, 3000);
    assert_int_equal(sum, 100 * 101 / 2);
    vector_deinit(&numbers);
}

static void leb128_matches_the_examples_of_dwarf(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    buffer_add_unsigned(&bytes, 127);
    buffer_add_unsigned(&bytes, 12857);
    buffer_add_signed(&bytes, 127);
    buffer_add_signed(&bytes, -129);
    static const uint8_t expected[] = {0x7f, 0xb9, 0x64, 0xff, 0x00, 0xff, 0x7e};
    assert_true(span_equal(buffer_span(&bytes), (struct span){expected, sizeof expected}));
}

static void a_cursor_reads_back_what_was_written_and_fails_on_any_cut(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        uint64_t number = random_next(&seed) >> random_below(&seed, 64);
        int64_t integer = (int64_t)(round % 2 ? number : ~number);
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        buffer_add_unsigned(&bytes, number);
        buffer_add_signed(&bytes, integer);
        buffer_add(&bytes, "text", 5);
        buffer_add_fixed(&bytes, number, 8);
        for (size_t size = 0; size <= bytes.size; size++) {
            struct cursor cursor = cursor_over((struct span){bytes.data, size});
            bool same = cursor_unsigned(&cursor) == number;
            same &= cursor_signed(&cursor) == integer;
            same &= strcmp(cursor_text(&cursor), "text") == 0;
            same &= cursor_fixed(&cursor, 8) == number;
            assert_int_equal(cursor.failed, size < bytes.size);
            assert_true(same || cursor.failed);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_numbers_keys_in_the_order_first_seen),
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_vector_extends_with_zeros_over_old_items),
        cmocka_unit_test(leb128_matches_the_examples_of_dwarf),
        cmocka_unit_test(a_cursor_reads_back_what_was_written_and_fails_on_any_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
