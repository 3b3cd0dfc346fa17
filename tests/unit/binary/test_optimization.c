#include "binary/optimization.h"
#include "unit.h"

static void the_last_level_among_a_compilers_options_decides(void **state)
{
    (void)state;
    assert_true(optimization_is_off_in("GNU C17 12.2.0 -mtune=generic -march=x86-64 -g"));
    assert_true(optimization_is_off_in("GNU Fortran2008 12.2.0 -g -O3 -O0 -fopenmp"));
    assert_true(optimization_is_off_in("clang version 14.0.6 /usr/bin/clang -O0 -g -c a.c"));
    assert_false(optimization_is_off_in("GNU C++17 12.2.0 -g -O0 -Ofast"));
    assert_false(optimization_is_off_in("GNU C17 12.2.0 -g -O"));
}

static void a_producer_without_options_proves_nothing(void **state)
{
    (void)state;
    assert_false(optimization_is_off_in("GNU C17 12.2.0"));
    assert_false(optimization_is_off_in("GNU AS 2.40"));
    assert_false(optimization_is_off_in("GNU GIMPLE 12.2.0 -g -fltrans"));
    assert_false(optimization_is_off_in("Debian clang version 14.0.6"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_level_among_a_compilers_options_decides),
        cmocka_unit_test(a_producer_without_options_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
