/* Walks through code without tables. The assembler encodes it, and it is never run. */
#include "unwind/decode_x86_64.h"
#include "world.h"

/* Declares `name`, a span of machine code, and `name_here`, the offset of its label 1. */
#define ASSEMBLE(name, text)                                                                    \
    __asm__(".pushsection .rodata\n" #name "_bytes: .byte 1f - 0f, 9f - 0f\n0:\n" text "\n9:\n" \
            ".popsection");                                                                     \
    extern const uint8_t name##_bytes[] __attribute__((visibility("hidden")));                  \
    const struct span name = {name##_bytes + 2, name##_bytes[1]};                               \
    const uint64_t name##_here = name##_bytes[0]

/* G is found through r12 and called by MAIN. Its return address is G + 2. */
static void add_caller_that_needs_r12(void)
{
    world_function(G, BYTES("\x0c\x0c\x08"));
    world_code(G, BYTES("\xff\xd0"));
    world_called_by_main(9000);
}

static void kernel_frame(void)
{
    add_caller_that_needs_r12();
    world.registers.value[UNWIND_RBX] = word_address(4000);
    world.stack[4001] = word_address(9000);
    world.stack[4012] = G + 2;
    world_called_by_main(100); /* left by an earlier call */
}

#define KERNEL_PROLOGUE                                                              \
    "sub $96, %rsp; mov %rbx, (%rsp); mov %r12, 8(%rsp); mov %rsp, %rbx;"            \
    "sub $28800, %rsp; and $-4096, %rsp; test %rdi, %rdi; jle 3f; xor %r12d, %r12d;" \
    "2: vfmadd231pd 64(%rsi,%rax,8), %zmm1, %zmm2; 1: dec %r12; jne 2b; 3:"

static void the_prologue_of_a_symbol_leads_past_an_aligned_buffer(void **state)
{
    (void)state;
    ASSEMBLE(endless, KERNEL_PROLOGUE "jmp 2b");
    world_code(F, endless);
    world_symbol(F, endless.size);
    kernel_frame();
    expect_callers(F + endless_here, UNWIND_PROLOGUE, G + 2, IN_MAIN);
}

static void without_a_symbol_the_epilogue_does(void **state)
{
    (void)state;
    ASSEMBLE(kernel, KERNEL_PROLOGUE "mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %r12;"
                                     "vzeroupper; add $96, %rsp; ret");
    world_code(F, kernel);
    kernel_frame();
    expect_callers(F + kernel_here, UNWIND_PROLOGUE, G + 2, IN_MAIN);
}

static void an_early_return_does_not_count_in_the_prologue(void **state)
{
    (void)state;
    ASSEMBLE(early, "push %rbx; push %r12; test %edi, %edi; jne 1f; pop %r12; pop %rbx; ret;"
                    "1: jmp 1b");
    world_code(F, early);
    world_symbol(F, early.size);
    add_caller_that_needs_r12();
    world.stack[0] = word_address(9000);
    world.stack[2] = G + 2;
    expect_callers(F + early_here, UNWIND_PROLOGUE, G + 2, IN_MAIN);
}

static void a_frame_that_is_half_built_is_followed_to_its_end(void **state)
{
    (void)state;
    ASSEMBLE(half, "push %rbp; 1: mov %rsp, %rbp; push %r12; sub %rdi, %rsp; mov $1, %r12d;"
                   "mov -8(%rbp), %r12; leave; ret");
    world_code(F, half);
    add_caller_that_needs_r12();
    world.registers.value[12] = word_address(9000);
    world.stack[1] = G + 2;
    expect_callers(F + half_here, UNWIND_PROLOGUE, G + 2, IN_MAIN);
}

static void a_candidate_call_names_the_start_of_the_function(void **state)
{
    (void)state;
    ASSEMBLE(hidden, "sub $800, %rsp; 1: jmp 1b");
    world_code(F, hidden);
    world_function(G, BYTES(""));
    world_code(G, BYTES("\xe8\xfb\xfe\xff\xff")); /* call F */
    world.stack[10] = G + 5;                      /* from an earlier, deeper call */
    world.stack[100] = G + 5;
    world_called_by_main(101);
    expect_callers(F + hidden_here, UNWIND_PROLOGUE, G + 5, IN_MAIN);
}

static void a_scan_passes_over_stale_return_addresses(void **state)
{
    (void)state;
    world_code(F, BYTES("\xeb\xfe"));
    world_function(G, BYTES(""));
    world_code(G, BYTES("\xe8\xfb\xfd\xff\xff")); /* call MAIN */
    world.stack[3] = MAIN + 0x40;                 /* follows no call */
    world.stack[4] = IN_MAIN;                     /* leads nowhere */
    world.stack[10] = G + 5;                      /* leads out, but called another function */
    world.stack[11] = G + 5;
    world.stack[12] = START + 0x40;
    world_called_by_main(3000);
    expect_callers(F, UNWIND_SCAN, IN_MAIN);
}

static void tables_that_miss_a_push_are_overruled(void **state)
{
    (void)state;
    ASSEMBLE(careless, "push %rbx; 1: pop %rbx; ret");
    world_code(F, careless);
    world_function(F, BYTES(""));
    world.stack[0] = 42;
    world_called_by_main(1);
    expect_callers(F + careless_here, UNWIND_PROLOGUE, IN_MAIN);
}

static void after_clone_the_parent_has_a_caller_and_the_child_has_none(void **state)
{
    (void)state;
    ASSEMBLE(cloning, "syscall; 1: test %rax, %rax; jl 2f; jz 3f; 2: ret; 3: hlt");
    world_code(F, cloning);
    world_called_by_main(0);
    world.registers.value[UNWIND_RAX] = 1234;
    expect_callers(F + cloning_here, UNWIND_PROLOGUE, IN_MAIN);
    world.registers.value[UNWIND_RAX] = 0;
    world_walk(F + cloning_here);
    assert_int_equal(world.walk.ending, UNWIND_COMPLETE);
    assert_int_equal(world.walk.count, 1);
}

/* Each instruction follows its length and the registers that it changes, one bit each. */
#define CASE(clobbers, text) ".byte 2f - 1f; .short " #clobbers "; 1: " text "; 2:\n"
/* clang-format off */
__asm__(".pushsection .rodata; decoder_cases:\n"
        CASE(0x0008, "movabs $0x1122334455667788, %rbx")
        CASE(0x0008, "mov $1, %bh")
        CASE(0x0080, "mov $1, %dil")
        CASE(0x0020, "mov $1, %bp")
        CASE(0x0001, "movabs 0x1122334455667788, %al")
        CASE(0x0010, "and $-32, %rsp")
        CASE(0x0010, "sub %rax, %rsp")
        CASE(0x0000, "cmp $1000, %rbx")
        CASE(0x0000, "testl $1, 8(,%rax,4)")
        CASE(0x0000, "testw $1, (%r13)")
        CASE(0x1000, "neg %r12")
        CASE(0x2008, "xchg %rbx, %r13")
        CASE(0x4000, "cmovl %rax, %r14")
        CASE(0x0008, "imul $1000, 4(%rip), %ebx")
        CASE(0x0000, "lock addl $1, %fs:16")
        CASE(0x0000, "endbr64")
        CASE(0x0000, "nopw %cs:0x100(%rax,%rax)")
        CASE(0x0000, "fldl 8(%rsp)")
        CASE(0x0000, "pshufd $1, %xmm3, %xmm5")
        CASE(0x0000, "palignr $1, (%rax), %xmm5")
        CASE(0x0000, "movq %xmm3, %xmm5")
        CASE(0x0008, "movq %xmm5, %rbx")
        CASE(0x8000, "vcvttsd2si %xmm0, %r15")
        CASE(0x0000, "vzeroupper")
        CASE(0x0000, "vpermpd $27, %ymm3, %ymm5")
        CASE(0x0000, "vfmaddpd %ymm1, %ymm2, %ymm3, %ymm4")
        CASE(0x0000, "vprotd $3, %xmm1, %xmm2")
        CASE(0x0000, "vgatherdpd (%rax,%ymm1,8), %zmm3{%k1}")
        CASE(0x0000, "kandw %k1, %k2, %k3")
        CASE(0x0008, "kmovw %k1, %ebx")
        CASE(0x0028, "mulx %rax, %rbx, %rbp")
        ".byte 0; .popsection");
/* clang-format on */
extern const uint8_t decoder_cases[] __attribute__((visibility("hidden")));

static void the_decoder_agrees_with_the_assembler(void **state)
{
    (void)state;
    for (const uint8_t *next = decoder_cases; *next; next += 3 + *next) {
        struct x86_instruction instruction;
        assert_true(x86_decode((struct span){next + 3, *next}, &instruction));
        assert_int_equal(instruction.length, *next);
        assert_int_equal(instruction.clobbers, next[1] | next[2] << 8);
        assert_false(x86_decode((struct span){next + 3, *next - 1U}, &instruction));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_prologue_of_a_symbol_leads_past_an_aligned_buffer),
        WORLD_TEST(without_a_symbol_the_epilogue_does),
        WORLD_TEST(an_early_return_does_not_count_in_the_prologue),
        WORLD_TEST(a_frame_that_is_half_built_is_followed_to_its_end),
        WORLD_TEST(a_candidate_call_names_the_start_of_the_function),
        WORLD_TEST(a_scan_passes_over_stale_return_addresses),
        WORLD_TEST(tables_that_miss_a_push_are_overruled),
        WORLD_TEST(after_clone_the_parent_has_a_caller_and_the_child_has_none),
        WORLD_TEST(the_decoder_agrees_with_the_assembler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
