/* The program's view of its alternate signal stack. A thread has only one, and samples need room on
 * it, so the program's is installed only if it is roomy. Otherwise ours stands in for it. */

#include "runtime/core/signals.h"

#include <sys/syscall.h>

#include "runtime/core/next.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

enum {
    ROOMY_BYTES = 64 * 1024
};

static bool is_roomy(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= ROOMY_BYTES;
}

/* Reads what the kernel has as the program's, and puts ours in its place if need be. */
static void adopt_stack(struct thread *thread)
{
    syscall(SYS_sigaltstack, NULL, &thread->program_signal_stack);
    thread->program_signal_stack.ss_flags &= ~SS_ONSTACK;
    if (!(thread->program_signal_stack.ss_flags & SS_DISABLE))
        signals_allow_stacks();
    if (!is_roomy(&thread->program_signal_stack))
        syscall(SYS_sigaltstack, &thread->signal_stack, NULL);
}

void signals_enter_thread(struct thread *thread)
{
    adopt_stack(thread);
    signals_adopt_mask();
}

void signals_leave_thread(struct thread *thread)
{
    syscall(SYS_sigaltstack, &thread->program_signal_stack, NULL);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = thread_current;
    if (!thread || !process_is_profiled()) {
        if (stack && (!process.spool.header || process_is_profiled()))
            signals_allow_stacks();
        return NEXT(sigaltstack)(stack, old);
    }

    /* The kernel judges the request, while no sample can land on a stack that is too small. */
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    NEXT(pthread_sigmask)(SIG_SETMASK, &all, &saved);
    stack_t previous = thread->program_signal_stack;
    stack_t real;
    int status = NEXT(sigaltstack)(stack, &real);
    KEEP_ERRNO;
    if (status == 0 && stack)
        adopt_stack(thread);
    NEXT(pthread_sigmask)(SIG_SETMASK, &saved, NULL);

    if (status == 0 && old) {
        *old = previous;
        if (!(previous.ss_flags & SS_DISABLE))
            old->ss_flags |= real.ss_flags & SS_ONSTACK;
    }
    return status;
}
