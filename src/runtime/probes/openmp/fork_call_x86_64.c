/* OMPT does not say which function is a region's body, and after a tail call the stack does not say
 * where the region lies. So the call that Clang and Intel's compilers emit is watched on its way to
 * the runtime. It is variadic, which leaves a jump as the only way to pass it on. */
#include "runtime/probes/openmp/model.h"
#include "runtime/probes/openmp/runtimes.h"

void *openmp_note_fork_call(void (*body)(void *), const void *const *frame);

/* Returns the runtime's function. */
__attribute__((used)) void *openmp_note_fork_call(void (*body)(void *), const void *const *frame)
{
    const struct openmp_runtime *runtime = openmp_runtime_for(OPENMP_CALL___kmpc_fork_call, body);
    struct openmp_thread *thread = openmp_thread();
    if (thread && !openmp_tool_runs) /* the runtime may not have started yet */
        ((int (*)(void *))runtime->functions[OPENMP_CALL___kmpc_global_thread_num])(NULL);
    if (thread && openmp_tool_runs)
        thread->next_body = body;
    else if (thread)
        openmp_count_unmeasured(thread, (struct probe_caller){frame, frame[1]}, body);
    return runtime->functions[OPENMP_CALL___kmpc_fork_call];
}

/* Every argument is a pointer or as wide as one, so no vector register needs saving. */
__asm__(".pushsection .text\n"
        ".globl __kmpc_fork_call\n"
        ".type __kmpc_fork_call, @function\n"
        "__kmpc_fork_call:\n"
        ".cfi_startproc\n"
        "    endbr64\n"
        "    push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "    push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9\n"
        "    mov %rdx, %rdi\n"
        "    mov %rbp, %rsi\n"
        "    call openmp_note_fork_call\n"
        "    mov %rax, %r11\n"
        "    pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
        "    pop %rbp\n"
        ".cfi_def_cfa %rsp, 8\n"
        ".cfi_restore %rbp\n"
        "    xor %eax, %eax\n"
        "    jmp *%r11\n"
        ".cfi_endproc\n"
        ".size __kmpc_fork_call, . - __kmpc_fork_call\n"
        ".popsection");
