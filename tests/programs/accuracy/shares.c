/* Long phases, each timed by the program itself. Phases this long leave sampling no room for
 * chance: only a sample at either end can fall on the wrong side. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../scenario.h"

#define PHASE(name)                           \
    DISTINCT static void name(double seconds) \
    {                                         \
        BURN(seconds);                        \
    }

PHASE(large)
PHASE(medium)
PHASE(small)
PHASE(in_serial)
PHASE(in_threads)
PHASE(brief)

static void computing(void)
{
    TIMED(medium, 0.3);
    TIMED(large, 0.6);
    TIMED(small, 0.1);
}

DISTINCT static void in_kernel(double seconds)
{
    static char buffer[65536];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            REQUIRE(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

static void half_in_system_calls(void)
{
    TIMED(medium, 0.3);
    TIMED(in_kernel, 0.5);
    TIMED(small, 0.2);
}

static void *share_of_work(void *unused)
{
    TIMED(in_threads, 0.125);
    return unused;
}

static void serial_and_threaded(void)
{
    TIMED(in_serial, 0.5);
    run_threads(4, share_of_work, 0);
}

DISTINCT static void *sleeper(void *unused)
{
    usleep(500000);
    return unused;
}

static void beside_sleepers(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, sleeper, NULL) == 0);
    TIMED(large, 0.4);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

static void untouched_block(void)
{
    REQUIRE(mmap(NULL, 5000000000, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    TIMED(large, 0.4);
}

static double brief_s;

static void *brief_thread(void *unused)
{
    double start = thread_seconds();
    brief(0.001);
    brief_s += thread_seconds() - start;
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 600; i++)
        run_threads(1, brief_thread, 0);
    tell_clock("brief", brief_s);
    TIMED(in_serial, 0.4);
}

static void short_processes(void)
{
    for (int i = 0; i < 300; i++) {
        if (fork() == 0) {
            brief(0.002);
            _exit(0);
        }
        REQUIRE(wait(NULL) > 0);
    }
}

/* The coarse clock moves at each tick, so a burst that starts then is over before the next. */
DISTINCT static void between_ticks(int count)
{
    for (int i = 0; i < count; i++) {
        for (double last = clock_seconds(CLOCK_MONOTONIC_COARSE);
             clock_seconds(CLOCK_MONOTONIC_COARSE) == last;)
            usleep(200);
        brief(0.0005);
    }
}

static void bursts(void)
{
    TIMED(between_ticks, 300);
    TIMED(in_serial, 0.15);
}

DISTINCT static void in_one_call(size_t size_bytes)
{
    char *block =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int source = open("/dev/urandom", O_RDONLY);
    REQUIRE(block != MAP_FAILED && read(source, block, size_bytes) > 0);
}

static void long_system_call(void)
{
    TIMED(in_one_call, 100 << 20);
    TIMED(small, 0.1);
}

static _Atomic int notified;

static void on_timer(union sigval unused)
{
    (void)unused;
    TIMED(large, 0.4);
    notified = 1;
}

static void thread_of_the_c_library(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    struct itimerspec delay = {.it_value.tv_nsec = 300000000};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &delay, NULL) == 0);
    while (!notified)
        usleep(20000);
}

SCENARIOS(SCENARIO(short_threads), SCENARIO(short_processes), SCENARIO(bursts),
          SCENARIO(long_system_call), SCENARIO(thread_of_the_c_library), SCENARIO(computing),
          SCENARIO(half_in_system_calls), SCENARIO(serial_and_threaded), SCENARIO(beside_sleepers),
          SCENARIO(untouched_block))
