#include "base/buffer.h"
#include "base/cpu_mask.h"
#include "unit.h"

static void assert_list(const char *given, const char *expected)
{
    CLEANUP(buffer_deinit) struct buffer list = {0};
    struct cpu_mask mask = cpu_mask_parse(given);
    cpu_mask_add_text(&list, &mask);
    assert_string_equal(buffer_text(&list), expected);
}

static void lists_are_written_as_the_kernel_writes_them(void **state)
{
    (void)state;
    assert_list("", "");
    assert_list("8,0,1,2,3", "0-3,8");
    assert_list("63,64,1023", "63-64,1023");
}

static void a_flawed_list_gives_the_cpus_before_the_flaw(void **state)
{
    (void)state;
    assert_list("1,x,3", "1");
    assert_list("2-,4", "2");
    assert_list("5-3", "");
    assert_list("1020-99999999999999999999999", "1020-1023");
}

static void any_mask_survives_its_text(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct cpu_mask mask = {0};
        for (uint64_t left = random_below(&seed, 3000); left; left--)
            cpu_mask_add(&mask, random_below(&seed, CPU_MASK_BITS));
        CLEANUP(buffer_deinit) struct buffer list = {0};
        cpu_mask_add_text(&list, &mask);
        struct cpu_mask parsed = cpu_mask_parse(buffer_text(&list));
        assert_memory_equal(&parsed, &mask, sizeof mask);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_are_written_as_the_kernel_writes_them),
        cmocka_unit_test(a_flawed_list_gives_the_cpus_before_the_flaw),
        cmocka_unit_test(any_mask_survives_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
