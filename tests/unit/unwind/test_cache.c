#include <pthread.h>

#include "unit.h"
#include "unwind/cache.h"

static struct unwind_cache cache;

/* All of these share one set. */
static uint64_t crowded_address(uint64_t index)
{
    return 0x1000 + (index << 32);
}

static struct unwind_rule rule_of(uint64_t address)
{
    return (struct unwind_rule){address, (int32_t)(address >> 32), hash_number(address)};
}

static void *hammer(void *argument)
{
    uint64_t *seed_then_torn = argument;
    uint64_t torn = 0;
    for (int i = 0; i < 2000000; i++) {
        uint64_t address = crowded_address(random_below(seed_then_torn, 4));
        struct unwind_rule right = rule_of(address);
        struct unwind_rule rule;
        if (unwind_cache_get(&cache, 1, address, &rule))
            torn += rule.frame != right.frame || rule.cfa_offset != right.cfa_offset ||
                    rule.shape != right.shape;
        else
            unwind_cache_put(&cache, 1, address, false, &right);
    }
    *seed_then_torn = torn;
    return NULL;
}

static void threads_never_see_half_an_entry(void **state)
{
    (void)state;
    pthread_t threads[3];
    uint64_t results[3] = {1, 2, 3};
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, hammer, &results[i]), 0);
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(results[i], 0);
    }
}

static void sampled_addresses_do_not_push_a_caller_out(void **state)
{
    (void)state;
    unwind_cache_clear(&cache);
    struct unwind_rule rule = rule_of(1);
    for (uint64_t i = 0; i < 10; i++)
        unwind_cache_put(&cache, 0, crowded_address(i), i > 0, &rule);
    assert_true(unwind_cache_get(&cache, 0, crowded_address(0), &rule));
    unwind_cache_clear(&cache);
    assert_false(unwind_cache_get(&cache, 0, crowded_address(0), &rule));
    assert_false(unwind_cache_get(&cache, 0, UINT64_MAX, &rule));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_never_see_half_an_entry),
        cmocka_unit_test(sampled_addresses_do_not_push_a_caller_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
