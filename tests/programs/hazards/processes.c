/* Ways to start a process. Parents compute in work(), children in child_work(). */
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../scenario.h"

DISTINCT static void child_work(double seconds)
{
    BURN(seconds);
}

static void child(void)
{
    TIMED(child_work, WORK_SECONDS);
    puts("child ran");
    exit(7);
}

static void finish(int status)
{
    printf("child's status %#x\n", status);
    TIMED(work, WORK_SECONDS);
}

static void await(pid_t pid)
{
    int status;
    REQUIRE(pid > 0 && waitpid(pid, &status, 0) == pid);
    finish(status);
}

static void by_fork(void)
{
    pid_t pid = fork();
    if (pid == 0)
        child();
    await(pid);
}

/* The work before the fork must be counted once, not again in the child. */
static void by_fork_when_big(void)
{
    size_t bytes = 256 << 20;
    REQUIRE(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                 -1, 0) != MAP_FAILED);
    TIMED(work, WORK_SECONDS);
    by_fork();
}

static void *fork_in_thread(void *unused)
{
    by_fork();
    return unused;
}

static void by_fork_from_thread(void)
{
    run_threads(1, fork_in_thread, 0);
}

static void by_vfork(void)
{
    pid_t pid = vfork();
    if (pid == 0) {
        execl(program, program, "child", NULL);
        _exit(127);
    }
    await(pid);
}

static void by_posix_spawn(void)
{
    pid_t pid;
    REQUIRE(posix_spawn(&pid, program, NULL, NULL, (char *[]){program, "child", NULL}, environ) ==
            0);
    await(pid);
}

static void by_system(void)
{
    setenv("PROGRAM", program, 1);
    finish(system("\"$PROGRAM\" child"));
}

static void by_popen(void)
{
    setenv("PROGRAM", program, 1);
    FILE *output = popen("\"$PROGRAM\" child", "r");
    char line[64];
    REQUIRE(output && fgets(line, sizeof line, output));
    printf("read %s", line);
    finish(pclose(output));
}

static void failed_exec(void)
{
    TIMED(work, WORK_SECONDS);
    execl("/no/such/program", "none", NULL);
    puts(strerror(errno));
    TIMED(work, WORK_SECONDS);
}

static void exec_again(void)
{
    long left = number_argument(0);
    work(0.0005);
    if (left > 0) {
        char next[24];
        snprintf(next, sizeof next, "%ld", left - 1);
        execl(program, program, "exec_again", next, NULL);
    }
    printf("%ld left\n", left);
}

static void leave_child(void)
{
    if (fork() == 0) {
        await_file("go");
        child();
    }
    TIMED(work, WORK_SECONDS);
}

static void wait_for_anyone(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    TIMED(work, WORK_SECONDS);
    REQUIRE(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
    sigpending(&signals);
    REQUIRE(!sigismember(&signals, SIGCHLD));
}

SCENARIOS(SCENARIO(child), SCENARIO(by_fork), SCENARIO(by_fork_when_big),
          SCENARIO(by_fork_from_thread), SCENARIO(by_vfork), SCENARIO(by_posix_spawn),
          SCENARIO(by_system), SCENARIO(by_popen), SCENARIO(failed_exec), SCENARIO(exec_again),
          SCENARIO(leave_child), SCENARIO(wait_for_anyone))
