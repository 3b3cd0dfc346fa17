/* The program's view of its signal mask. */

#include "runtime/core/signals.h"

#include <sys/syscall.h>

#include "runtime/core/next.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

static __thread bool program_blocks_proxy;
static __thread bool holding; /* the signal is really blocked here, and sampling is off */

static void set_member(sigset_t *mask, int number, bool member)
{
    if (member)
        sigaddset(mask, number);
    else
        sigdelset(mask, number);
}

void signals_hide(sigset_t *mask)
{
    set_member(mask, SIGNALS_PROXY, sigismember(mask, signals_taken));
    sigdelset(mask, signals_taken);
}

void signals_reveal(sigset_t *mask, bool with_proxy)
{
    if (!sigismember(mask, SIGNALS_PROXY))
        return;
    sigaddset(mask, signals_taken);
    set_member(mask, SIGNALS_PROXY, with_proxy);
}

void signals_adopt_mask(void)
{
    sigset_t mask;
    NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &mask);
    holding = false;
    if (!sigismember(&mask, signals_taken)) {
        /* Inherited from a thread of ours. Programs block the proxy when they block everything. */
        program_blocks_proxy = sigismember(&mask, SIGNALS_PROXY) && sigismember(&mask, SIGSYS);
        return;
    }
    program_blocks_proxy = sigismember(&mask, SIGNALS_PROXY);
    signals_hide(&mask);
    NEXT(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
}

/* The signal goes back to the kernel, really blocked this time, where sigwait, signalfd and other
 * threads find it. Sampling stops meanwhile, or they would find our signals too. */
void signals_hold(const siginfo_t *signal, ucontext_t *context)
{
    sigaddset(&context->uc_sigmask, signals_taken);
    if (thread_current && process_is_profiled() && !holding) {
        holding = true;
        sampler_stop(&thread_current->sampler);
        process_count_trouble(SPOOL_SIGNAL_HELD);
    }
    pid_t pid = getpid();
    if (signal->si_code == SI_TKILL)
        syscall(SYS_rt_tgsigqueueinfo, pid, syscall(SYS_gettid), signals_taken, signal);
    else if (syscall(SYS_rt_sigqueueinfo, pid, signals_taken, signal) < 0)
        kill(pid, signals_taken); /* only the main thread may pass on who sent it */
}

/* If the signal is still pending and unwanted, it is held again at once. */
static void stop_holding(void)
{
    KEEP_ERRNO;
    holding = false;
    if (thread_current)
        sampler_start(&thread_current->sampler);
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, signals_taken);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &ours, NULL);
}

static int change_mask(__typeof__(&sigprocmask) change, int how, const sigset_t *mask,
                       sigset_t *old)
{
    if (!signals_taken)
        return change(how, mask, old);
    if (mask && holding && process_is_profiled())
        stop_holding();

    bool blocked_proxy = program_blocks_proxy;
    sigset_t real;
    if (mask) {
        real = *mask;
        bool names_proxy = sigismember(&real, SIGNALS_PROXY);
        if (how == SIG_SETMASK || names_proxy)
            program_blocks_proxy = names_proxy && how != SIG_UNBLOCK;
        signals_hide(&real);
        if (how == SIG_UNBLOCK && sigismember(&real, SIGNALS_PROXY))
            sigaddset(&real, signals_taken);
    }
    int status = change(how, mask ? &real : NULL, old);
    if (status == 0 && old)
        signals_reveal(old, blocked_proxy);
    return status;
}

EXPORT int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, mask, old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, mask, old);
}

void signals_before_exec(sigset_t *saved)
{
    if (!signals_taken)
        return;
    NEXT(pthread_sigmask)(SIG_BLOCK, NULL, saved);
    sigset_t mask = *saved;
    signals_reveal(&mask, program_blocks_proxy);
    NEXT(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
    signals_ignore_for_exec(true);
}

void signals_after_exec(const sigset_t *saved)
{
    if (!signals_taken)
        return;
    signals_ignore_for_exec(false);
    NEXT(pthread_sigmask)(SIG_SETMASK, saved, NULL);
}
