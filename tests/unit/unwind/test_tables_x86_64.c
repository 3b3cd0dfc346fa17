/* Walks by unwind tables on made-up stacks. Instructions are spelled as in DWARF 5, 7.24. */
#include "world.h"

static void each_instruction_has_its_own_row(void **state)
{
    (void)state;
    /* After 1 byte the CFA is at +16, after 4 more at +48. */
    world_function(F, BYTES("\x41\x0e\x10\x44\x0e\x30"));
    const int cases[][2] = {{0, 0}, {5, 5}, {4, 1}};
    for (int i = 0; i < 3; i++) {
        memset(world.stack, 0, 64);
        world_called_by_main(cases[i][1]);
        expect_callers(F + cases[i][0], UNWIND_TABLES, IN_MAIN);
    }
}

static void a_warm_walk_looks_up_no_module(void **state)
{
    (void)state;
    world_function(F, BYTES(""));
    world_called_by_main(0);
    world_walk(F);
    world.finds = 0;
    world_walk(F);
    assert_int_equal(world.finds, 0);
    world.target.cache_tag += 1000;
    world_walk(F);
    assert_int_equal(world.finds, 3);
}

static void a_call_that_ends_a_function_belongs_to_it(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0e\x10"));
    world_function(F + 0x80, BYTES(""));
    world.stack[0] = F + 0x80;
    world_called_by_main(2);
    expect_callers(F + 0x90, UNWIND_TABLES, F + 0x80, IN_MAIN);
}

static void any_preserved_register_may_lead_to_the_frame(void **state)
{
    (void)state;
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++) {
        world_reset(NULL);
        uint8_t number = unwind_preserved[i];
        world_function(F, (struct span){(uint8_t[]){0x0e, 16, 0x80 | number, 2}, 4});
        world_function(G, (struct span){(uint8_t[]){0x0c, number, 16}, 3});
        world.stack[0] = word_address(40);
        world.stack[1] = G + 9;
        world_called_by_main(41);
        expect_callers(F, UNWIND_TABLES, G + 9, IN_MAIN);
    }
}

static void state_is_restored_after_an_early_return(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0e\x20\x48\x0a\x0e\x08\x41\x0b"));
    world_called_by_main(3);
    expect_callers(F + 9, UNWIND_TABLES, IN_MAIN);
}

static void a_plt_entry_has_pushed_a_word_after_its_eleventh_byte(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"));
    world_called_by_main(0);
    expect_callers(F + 0x16, UNWIND_TABLES, IN_MAIN);
    world_called_by_main(1);
    expect_callers(F + 0x1b, UNWIND_TABLES, IN_MAIN);
}

static void a_realigned_frame_keeps_its_cfa_in_memory(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00"));
    world.registers.value[UNWIND_FP] = word_address(4);
    world.stack[3] = word_address(12);
    world_called_by_main(11);
    expect_callers(F, UNWIND_TABLES, IN_MAIN);
}

static void a_signal_frame_leads_to_an_exact_instruction_on_a_lower_stack(void **state)
{
    (void)state;
    world_function(F, BYTES(""));
    world_signal_function(G - 1, BYTES("\x0f\x03\x77\x00\x06\x10\x10\x02\x77\x08"));
    world.registers.value[UNWIND_SP] = word_address(100);
    world.stack[100] = G;
    world.stack[101] = word_address(0);
    world.stack[102] = F; /* F - 1 has no tables */
    world_called_by_main(0);
    expect_callers(F + 5, UNWIND_TABLES, G + 1, F + 1, IN_MAIN);
}

static void vfork_keeps_its_return_address_in_a_register(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0e\x00\x09\x10\x05"));
    world.registers.value[UNWIND_RDI] = IN_MAIN;
    world.stack[0] = IN_START;
    expect_callers(F, UNWIND_TABLES, IN_MAIN);
}

static void longjmp_names_the_new_stack_pointer(void **state)
{
    (void)state;
    world_function(F, BYTES("\x0c\x05\x00\x09\x07\x08\x09\x10\x01"));
    world.registers.value[UNWIND_RDI] = 0x1234;
    world.registers.value[8] = word_address(30);
    world.registers.value[UNWIND_RDX] = IN_MAIN;
    world.stack[30] = IN_START;
    expect_callers(F, UNWIND_TABLES, IN_MAIN);
}

static void stacks_end_where_contexts_and_the_loader_begin(void **state)
{
    (void)state;
    world.target.context_entry = F;
    world.module.entry = G;
    const uint64_t cases[][2] = {{F, F}, {G + 0x3a, G + 0x39}};
    for (int i = 0; i < 2; i++) {
        world.stack[0] = cases[i][0];
        world_walk(MAIN);
        assert_int_equal(world.walk.ending, UNWIND_COMPLETE);
        assert_int_equal(world.walk.count, 2);
        assert_int_equal(unwind_frame_address(world.walk.frames[1]), cases[i][1] - WORLD_BIAS);
    }
}

static void a_null_return_address_is_not_taken_for_the_end(void **state)
{
    (void)state;
    world_walk(MAIN);
    assert_int_equal(world.walk.ending, UNWIND_CUT);
    assert_int_equal(world.walk.count, 1);
}

static void a_full_buffer_is_reported_and_an_exact_fit_is_not(void **state)
{
    (void)state;
    for (int depth = WORLD_FRAMES - 2; depth < WORLD_FRAMES; depth++) {
        for (int i = 0; i < depth; i++)
            world_called_by_main(i);
        world_walk(MAIN);
        assert_int_equal(world.walk.count, WORLD_FRAMES);
        assert_int_equal(world.walk.ending,
                         depth + 2 > WORLD_FRAMES ? UNWIND_TOO_DEEP : UNWIND_COMPLETE);
    }
}

static bool evaluate(struct span expression, uint64_t *result)
{
    return unwind_evaluate(&world.target, &world.registers, expression, NULL, result);
}

static void expressions_compute_or_fail(void **state)
{
    (void)state;
    const struct {
        struct span code;
        int64_t value;
    } good[] = {
        {BYTES("\x09\xf8\x32\x1b"), -4},         /* -8 / 2 */
        {BYTES("\x31\x32\x33\x17\x1c\x1e"), -3}, /* 1 2 3 rot minus mul */
        {BYTES("\x35\x32\x16\x1c\x19"), 3},      /* abs(2 - 5) */
        {BYTES("\x37\x31\x28\x01\x00\x1f"), 7},  /* a branch over neg */
        {BYTES("\x0b\x00\x80\x34\x26"), -2048},  /* -32768 >> 4 */
    };
    uint64_t result = 0;
    for (size_t i = 0; i < sizeof good / sizeof good[0]; i++) {
        assert_true(evaluate(good[i].code, &result));
        assert_int_equal(result, good[i].value);
    }
    assert_false(evaluate(BYTES("\x30\x2f\xfd\xff"), &result)); /* endless */
    assert_false(evaluate(BYTES("\x31\x30\x1b"), &result));     /* 1 / 0 */
    assert_false(evaluate(BYTES("\x31\x22"), &result));         /* one operand short */
    assert_false(evaluate(BYTES("\x31\x06"), &result));         /* unmapped */
}

static uint64_t random_word(uint64_t *seed)
{
    switch (random_below(seed, 5)) {
    case 0:
        return random_next(seed) >> random_below(seed, 64);
    case 1:
        return word_address((int)random_below(seed, 300) - 16) + random_below(seed, 2);
    case 2:
        return word_address(WORLD_STACK_WORDS - 20) + random_below(seed, 64);
    case 3:
        return IN_MAIN;
    default:
        return START + random_below(seed, 0x480);
    }
}

static void garbage_never_crashes_or_hangs_a_walk(void **state)
{
    (void)state;
    uint64_t seed = 1;
    unsigned endings[3] = {0};
    for (int round = 0; round < 3000; round++) {
        world_reset(NULL);
        uint8_t noise[24];
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (uint8_t)random_below(&seed, i % 3 ? 0x30 : 0x100);
        world_function(F, (struct span){noise, random_below(&seed, sizeof noise)});
        world_signal_function(G, BYTES("\x0f\x03\x77\x00\x06\x10\x10\x02\x77\x08"));
        world_symbol(G + 0x100, 0x80);
        for (uint64_t i = random_below(&seed, 8); i > 0; i--)
            world.tables[random_below(&seed, world.tables_bytes)] = (uint8_t)random_next(&seed);
        for (int i = 0x180; i < WORLD_PART_BYTES; i++)
            world.code[i] = (uint8_t)random_next(&seed);
        for (int i = -16; i < 300; i++)
            world.stack[i] = random_word(&seed);
        for (int i = 0; i < UNWIND_PC; i++)
            if (i != UNWIND_SP || round % 4 == 0)
                world.registers.value[i] = random_word(&seed);
        uint64_t pc = random_word(&seed);
        world_walk(pc);
        world_walk(pc);
        assert_in_range(world.walk.count, 1, WORLD_FRAMES);
        endings[world.walk.ending]++;
    }
    assert_true(endings[UNWIND_COMPLETE] > 100 && endings[UNWIND_CUT] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_instruction_has_its_own_row),
        WORLD_TEST(a_warm_walk_looks_up_no_module),
        WORLD_TEST(a_call_that_ends_a_function_belongs_to_it),
        WORLD_TEST(any_preserved_register_may_lead_to_the_frame),
        WORLD_TEST(state_is_restored_after_an_early_return),
        WORLD_TEST(a_plt_entry_has_pushed_a_word_after_its_eleventh_byte),
        WORLD_TEST(a_realigned_frame_keeps_its_cfa_in_memory),
        WORLD_TEST(a_signal_frame_leads_to_an_exact_instruction_on_a_lower_stack),
        WORLD_TEST(vfork_keeps_its_return_address_in_a_register),
        WORLD_TEST(longjmp_names_the_new_stack_pointer),
        WORLD_TEST(stacks_end_where_contexts_and_the_loader_begin),
        WORLD_TEST(a_null_return_address_is_not_taken_for_the_end),
        WORLD_TEST(a_full_buffer_is_reported_and_an_exact_fit_is_not),
        WORLD_TEST(expressions_compute_or_fail),
        WORLD_TEST(garbage_never_crashes_or_hangs_a_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
