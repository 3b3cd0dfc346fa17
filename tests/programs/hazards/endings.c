/* Ways for a program to end, or not to. */
#include <signal.h>
#include <sys/syscall.h>

#include "../scenario.h"

static void kill_self(void)
{
    TIMED(work, WORK_SECONDS);
    raise(SIGKILL);
}

static void crash(void)
{
    TIMED(work, WORK_SECONDS);
    *(volatile char *)"read-only" = 0;
}

static void call_abort(void)
{
    TIMED(work, WORK_SECONDS);
    abort();
}

static void exit_at_once(void)
{
    TIMED(work, WORK_SECONDS);
    _exit(3);
}

static void exit_by_system_call(void)
{
    TIMED(work, WORK_SECONDS);
    syscall(SYS_exit_group, 4);
}

static void *work_and_exit(void *unused)
{
    work_in_thread(unused);
    exit(5);
}

static void exit_from_thread(void)
{
    run_threads(1, work_and_exit, 0);
}

static void main_thread_ends_first(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work_in_thread, NULL) == 0);
    pthread_exit(NULL);
}

static void hang(void)
{
    TIMED(work, WORK_SECONDS);
    tell_ready();
    await_file("go");
    TIMED(work, WORK_SECONDS);
    puts("finished");
}

static void hang_ignoring_term(void)
{
    signal(SIGTERM, SIG_IGN);
    hang();
}

static void work_until_killed(void)
{
    for (int round = 1;; round++) {
        TIMED(work, 0.1);
        printf("round %d.\n", round);
    }
}

static volatile sig_atomic_t received;

static void count(int signal)
{
    (void)signal;
    received++;
}

static void count_signal(void)
{
    signal((int)number_argument(0), count);
    TIMED(work, WORK_SECONDS);
    tell_ready();
    while (!received)
        usleep(1000);
    /* Long enough for a second copy to arrive. */
    TIMED(work, WORK_SECONDS);
    printf("received %d\n", (int)received);
}

SCENARIOS(SCENARIO(kill_self), SCENARIO(crash), SCENARIO(call_abort), SCENARIO(exit_at_once),
          SCENARIO(exit_by_system_call), SCENARIO(exit_from_thread),
          SCENARIO(main_thread_ends_first), SCENARIO(hang), SCENARIO(hang_ignoring_term),
          SCENARIO(work_until_killed), SCENARIO(count_signal))
