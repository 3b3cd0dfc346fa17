/* The constructs of OpenMP, a few to a scenario. */
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "scenario.h"

static double now(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

/* Each in a function of its own, so that a test knows the region by name. */
#define LOOP(name, directive)                                                 \
    static int name##_cells[64];                                              \
    DISTINCT static void name(void)                                           \
    {                                                                         \
        _Pragma(directive) for (int i = 0; i < 64; i++) name##_cells[i] += i; \
    }

LOOP(static_loop, "omp parallel for num_threads(2)")
LOOP(dynamic_loop, "omp parallel for num_threads(2) schedule(dynamic)")
LOOP(monotonic_loop, "omp parallel for num_threads(2) schedule(monotonic: dynamic)")
LOOP(guided_loop, "omp parallel for num_threads(2) schedule(guided)")
LOOP(runtime_loop, "omp parallel for num_threads(2) schedule(runtime)")

static int total;

DISTINCT static void sections(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        static_loop_cells[0]++;
#pragma omp section
        static_loop_cells[1]++;
    }
}

DISTINCT static void sometimes(int round)
{
#pragma omp parallel num_threads(2) if (round % 2)
#pragma omp atomic
    total += omp_get_num_threads();
}

DISTINCT static void in_order(void)
{
    int shared = 0;
#pragma omp parallel num_threads(2) firstprivate(shared)
    {
#pragma omp single copyprivate(shared)
        shared = 7;
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered
            total = (total * 3 + i + shared) % 1000;
        }
#pragma omp for ordered(1) schedule(static, 1)
        for (int i = 1; i < 4; i++) {
#pragma omp ordered depend(sink : i - 1)
            guided_loop_cells[i] += guided_loop_cells[i - 1];
#pragma omp ordered depend(source)
        }
    }
}

static void forms(void)
{
    for (int round = 0; round < 4; round++) {
        static_loop();
        dynamic_loop();
        monotonic_loop();
        guided_loop();
        runtime_loop();
        sections();
        sometimes(round);
        in_order();
    }
    printf("%d %d %d %d %d %d\n", total, static_loop_cells[1], dynamic_loop_cells[63],
           monotonic_loop_cells[63], guided_loop_cells[3], runtime_loop_cells[63]);
}

DISTINCT static void barrier(void)
{
    double waited = 0;
#pragma omp parallel num_threads(2) reduction(+ : waited)
    {
        if (omp_get_thread_num() == 0)
            work(0.2);
        double start = now();
#pragma omp barrier /* the barrier */
        waited = now() - start;
    }
    tell_clock("waited", waited);
}

static omp_lock_t table_lock;
static _Atomic int held;

DISTINCT static void hold_lock(void)
{
    omp_set_lock(&table_lock);
    held = 1;
    usleep(200000);
    omp_unset_lock(&table_lock);
}

DISTINCT static void hold_section(void)
{
#pragma omp critical(table)
    {
        held = 2;
        usleep(200000);
    }
}

DISTINCT static void want_both(void)
{
    while (held < 1)
        usleep(100);
    REQUIRE(!omp_test_lock(&table_lock) || (omp_unset_lock(&table_lock), 1));
    double start = now();
    omp_set_lock(&table_lock);
    tell_clock("OpenMP_Lock", now() - start);
    omp_unset_lock(&table_lock);
    while (held < 2)
        usleep(100);
    double waited;
    start = now();
#pragma omp critical(table)
    waited = now() - start;
    tell_clock("OpenMP_Critical", waited);
}

static void locks(void)
{
    omp_init_lock(&table_lock);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        hold_lock();
        hold_section();
    } else {
        want_both();
    }
}

DISTINCT static int fibonacci(int n)
{
    int first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1);
#pragma omp task shared(second) if (n > 4)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

/* The long tasks run in the region's last barrier. */
DISTINCT static void tasks(void)
{
    double busy = 0;
    double start = now();
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    {
        printf("%d\n", fibonacci(10));
        for (int i = 0; i < 8; i++) {
#pragma omp task
            {
                double begun = now();
                work(0.03);
#pragma omp atomic
                busy += now() - begun;
            }
        }
    }
    tell_clock("not_in_tasks", 2 * (now() - start) - busy);
}

static void task_forms(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
#pragma omp single
    {
#pragma omp taskloop num_tasks(4) in_reduction(+ : sum)
        for (int i = 0; i < 100; i++)
            sum += i;
#pragma omp task untied
        {
#pragma omp taskyield
            total++;
        }
    }
    printf("%d %d\n", sum, total);
    work(0.1);
}

DISTINCT static void inner(void)
{
#pragma omp parallel num_threads(2)
    {
        work(0.05);
        __asm__ volatile("");
    }
}

DISTINCT static void nested(void)
{
    omp_set_max_active_levels((int)number_argument(0));
    double start = now();
#pragma omp parallel num_threads(2)
    {
        inner();
        inner();
        __asm__ volatile(""); /* no tail call, which would leave the body without a frame */
    }
    tell_clock("outer", now() - start);
}

static void binding(void)
{
    char masks[64][32] = {""};
    int size = 0;
#pragma omp parallel
    {
        cpu_set_t mask;
        unsigned long first;
        REQUIRE(sched_getaffinity(0, sizeof mask, &mask) == 0);
        memcpy(&first, &mask, sizeof first);
        if (omp_get_thread_num() < 64)
            sprintf(masks[omp_get_thread_num()], "%d %lx", CPU_COUNT(&mask), first);
#pragma omp master
        size = omp_get_num_threads();
    }
    for (int i = 0; i < size && i < 64; i++)
        printf("%d of %d: %s\n", i, size, masks[i]);
}

static void killed(void)
{
    double start = now();
#pragma omp parallel num_threads(2)
    {
        usleep(600000);
        if (omp_get_thread_num() == 0) {
            tell_clock("region", now() - start);
            raise(SIGKILL);
        }
    }
}

/* libgomp's pool does not survive a fork, so the parent's team is of one. */
static void forked(void)
{
    sometimes(0);
    pid_t child = fork();
    sometimes(!child);
    if (!child)
        _exit(0);
    REQUIRE(waitpid(child, NULL, 0) == child);
}

SCENARIOS(SCENARIO(forms), SCENARIO(barrier), SCENARIO(locks), SCENARIO(tasks),
          SCENARIO(task_forms), SCENARIO(nested), SCENARIO(binding), SCENARIO(killed),
          SCENARIO(forked))
