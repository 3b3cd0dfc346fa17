#include <errno.h>

#include "base/sorter.h"
#include "unit.h"

static int least_first(const void *first, const void *second)
{
    return sorter_order(*(const uint64_t *)first, *(const uint64_t *)second);
}

static void records_come_back_in_order_however_little_memory_there_is(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        CLEANUP(sorter_deinit)
        struct sorter sorter = {sizeof(uint64_t), least_first, 8 + random_below(&seed, 2000)};
        uint64_t count = random_below(&seed, 500);
        /* A prime stride visits each number below the count once. */
        for (uint64_t i = 0; i < count; i++)
            sorter_add(&sorter, &(uint64_t){i * 7919 % count});
        uint64_t expected = 0;
        for (uint64_t number; sorter_next(&sorter, &number);)
            assert_int_equal(number, expected++);
        assert_int_equal(expected, count);
        assert_int_equal(sorter.failure, 0);
    }
}

static void a_missing_temporary_folder_gives_a_failure_and_no_records(void **state)
{
    (void)state;
    setenv("TMPDIR", "/dev/null/folder", 1);
    CLEANUP(sorter_deinit) struct sorter sorter = {sizeof(uint64_t), least_first, 16};
    for (uint64_t i = 0; i < 10; i++)
        sorter_add(&sorter, &i);
    assert_false(sorter_next(&sorter, &(uint64_t){0}));
    assert_int_equal(sorter.failure, ENOTDIR);
    unsetenv("TMPDIR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_in_order_however_little_memory_there_is),
        cmocka_unit_test(a_missing_temporary_folder_gives_a_failure_and_no_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
