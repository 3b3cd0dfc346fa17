/* Programs with their own use for signals, or no tolerance of them. */
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "../scenario.h"

static volatile sig_atomic_t received;
static atomic_bool finished;

static void count(int signal)
{
    (void)signal;
    received++;
}

static void *wait_briefly(void *unused)
{
    while (!finished) {
        REQUIRE(poll(NULL, 0, 1) == 0);
        for (volatile int i = 0; i < 100000; i++) {
        }
        REQUIRE(nanosleep(&(struct timespec){0, 200000}, NULL) == 0);
    }
    return unused;
}

static void waits_without_retry(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_briefly, NULL) == 0);
    TIMED(work, 3 * WORK_SECONDS);
    finished = 1;
    pthread_join(thread, NULL);
}

static void own_profiling_timer(void)
{
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    TIMED(work, 2 * WORK_SECONDS);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    /* The timer expires some 24 times; a busy machine merges some of those. */
    REQUIRE(received >= 5 && received <= 36);
}

static void own_handler(void)
{
    int number = (int)number_argument(0);
    struct sigaction action = {.sa_handler = count}, before, after;
    REQUIRE(sigaction(number, &action, &before) == 0 && before.sa_handler == SIG_DFL);
    TIMED(work, WORK_SECONDS);
    raise(number);
    kill(getpid(), number);
    sigqueue(getpid(), number, (union sigval){.sival_int = 1});
    REQUIRE(sigaction(number, NULL, &after) == 0 && after.sa_handler == count);
    printf("received %d\n", (int)received);
}

static void print_state(void)
{
    sigset_t blocked, pending;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    sigpending(&pending);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%d: blocked %d, pending %d, default %d, ignored %d\n", number,
                   sigismember(&blocked, number), sigismember(&pending, number),
                   action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN);
    }
    stack_t stack;
    REQUIRE(sigaltstack(NULL, &stack) == 0);
    printf("alternate stack: flags %d, size %zu\n", stack.ss_flags, stack.ss_size);
}

static void *work_and_print_state(void *unused)
{
    work_in_thread(unused);
    print_state();
    return unused;
}

static void untouched(void)
{
    run_threads(1, work_and_print_state, 0);
    work_and_print_state(NULL);
}

static void all_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    untouched();
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
}

static void all_reset(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    untouched();
}

static void all_ignored(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    untouched();
}

static void work_on_own_stack(int signal)
{
    received = signal;
    work(WORK_SECONDS);
}

/* The stack has room for one signal frame and a small handler. Below it lies a guard page. */
static void small_alternate_stack(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    size_t own_stack_bytes = sysconf(_SC_MINSIGSTKSZ) + 1024;
    char *mapping = mmap(NULL, page + own_stack_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mapping != MAP_FAILED && mprotect(mapping, page, PROT_NONE) == 0);
    char *own_stack = mapping + page;
    stack_t stack = {.ss_sp = own_stack, .ss_size = own_stack_bytes}, current;
    REQUIRE(sigaltstack(&stack, NULL) == 0);
    TIMED(work, WORK_SECONDS);
    REQUIRE(sigaltstack(NULL, &current) == 0 && current.ss_sp == own_stack);
    printf("size kept: %d\n", current.ss_size == own_stack_bytes);
}

static void handler_on_small_alternate_stack(void)
{
    small_alternate_stack();
    struct sigaction action = {.sa_handler = work_on_own_stack, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    double start = thread_seconds();
    raise(SIGUSR1);
    tell_clock("work", thread_seconds() - start);
    REQUIRE(received != 0);
}

static void use_large_frame(int signal)
{
    volatile char frame[1 << 20];
    for (size_t i = sizeof frame; i-- > 0;)
        frame[i] = (char)signal;
    received = frame[0] == signal;
}

/* With no alternate stack, the handler has all of the thread's. */
static void handler_without_alternate_stack(void)
{
    struct sigaction action = {.sa_handler = use_large_frame, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    sigaction(SIGUSR1, NULL, &action);
    printf("handled: %d, flag kept: %d\n", received, (action.sa_flags & SA_ONSTACK) != 0);
    TIMED(work, WORK_SECONDS);
}

static void leave_quietly(int signal)
{
    _exit(signal == SIGSEGV ? 42 : 1);
}

DISTINCT static int recurse(volatile char *outer)
{
    volatile char frame[1024] = {outer[0]};
    return frame[0] ? 0 : recurse(frame) + frame[1];
}

static void catch_stack_overflow(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave_quietly, .sa_flags = SA_ONSTACK},
              NULL);
    small_alternate_stack();
    recurse((char[]){0});
}

SCENARIOS(SCENARIO(waits_without_retry), SCENARIO(own_profiling_timer), SCENARIO(own_handler),
          SCENARIO(untouched), SCENARIO(all_blocked), SCENARIO(all_reset), SCENARIO(all_ignored),
          SCENARIO(small_alternate_stack), SCENARIO(handler_on_small_alternate_stack),
          SCENARIO(handler_without_alternate_stack), SCENARIO(catch_stack_overflow))
