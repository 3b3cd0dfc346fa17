/* Waits whose length, object and cause are known. */
#include <semaphore.h>
#include <sys/wait.h>

#include "threading/planted.h"

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *lock = &ledger_lock;
static double hold_seconds = HOLD_SECONDS;

DISTINCT static void *hold(void *unused)
{
    pthread_mutex_lock(lock);
    next_step();
    linger(hold_seconds);
    pthread_mutex_unlock(lock);
    return unused;
}

DISTINCT static void queue(const char *clock)
{
    pthread_t holder = start_thread(hold);
    await_step(1);
    WALL_TIMED(clock, pthread_mutex_lock(lock)); /* the wait */
    pthread_mutex_unlock(lock);
    pthread_join(holder, NULL);
    step = 0;
}

DISTINCT static void deposit(void)
{
    queue("deposit");
}

DISTINCT static void withdraw(void)
{
    queue("withdraw");
}

DISTINCT static void two_paths(void)
{
    deposit();
    withdraw();
    withdraw();
}

/* Across several of the collector's windows. */
static void long_wait(void)
{
    hold_seconds = 2;
    deposit();
}

static void heap(void)
{
    lock = calloc(2, sizeof(pthread_mutex_t));
    REQUIRE(lock);
    pthread_mutex_init(lock, NULL); /* the creation */
    deposit();
    lock++;
    withdraw();
}

static void forked(void)
{
    deposit();
    pid_t child = fork();
    if (child == 0) {
        withdraw();
        _exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
}

/* A writer waits for two readers, of which the first leaves long before the second. */
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static double first_left_at;

DISTINCT static void *read_briefly(void *unused)
{
    pthread_rwlock_rdlock(&table_lock);
    next_step();
    await_step(3);
    linger(HOLD_SECONDS);
    first_left_at = wall_seconds();
    pthread_rwlock_unlock(&table_lock);
    next_step();
    return unused;
}

DISTINCT static void *read_at_length(void *unused)
{
    pthread_rwlock_rdlock(&table_lock);
    next_step();
    await_step(4);
    linger(2 * HOLD_SECONDS);
    pthread_rwlock_unlock(&table_lock);
    return unused;
}

DISTINCT static void two_holders(void)
{
    pthread_t readers[] = {start_thread(read_briefly), start_thread(read_at_length)};
    await_step(2);
    next_step();
    double start = wall_seconds();
    pthread_rwlock_wrlock(&table_lock);
    tell_clock("read_at_length", wall_seconds() - first_left_at);
    tell_clock("read_briefly", first_left_at - start);
    for (size_t i = 0; i < COUNT(readers); i++)
        pthread_join(readers[i], NULL);
}

/* Eight threads take turns thousands of times, and now and then one keeps the lock for long. */
static long balance;

DISTINCT static void audit(void)
{
    pthread_mutex_lock(&ledger_lock);
    linger(0.02);
    pthread_mutex_unlock(&ledger_lock);
}

DISTINCT static void *count_up(void *unused)
{
    double waited = 0;
    while (__atomic_load_n(&step, __ATOMIC_RELAXED) == 0) {
        for (int i = 0; i < 10; i++) {
            double start = wall_seconds();
            pthread_mutex_lock(&ledger_lock);
            waited += wall_seconds() - start;
            balance++;
            pthread_mutex_unlock(&ledger_lock);
        }
        linger(0.001);
    }
    tell_clock("count_up", waited);
    return unused;
}

static void crowd(void)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(count_up);
    for (int i = 0; i < 20; i++) {
        linger(0.005);
        audit();
    }
    next_step();
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

DISTINCT static void *lock_alone(void *unused)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    for (int i = 0; i < 100000; i++) {
        pthread_mutex_lock(&mutex);
        pthread_rwlock_rdlock(&table_lock);
        sem_wait(&semaphore);
        sem_post(&semaphore);
        pthread_rwlock_unlock(&table_lock);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void uncontended(void)
{
    lock_alone(NULL);
    run_threads(2, lock_alone, 0);
}

DISTINCT static void timeout(void)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec deadline = deadline_in(CLOCK_REALTIME, HOLD_SECONDS);
    pthread_mutex_lock(&ledger_lock);
    WALL_TIMED("timeout", pthread_cond_timedwait(&never, &ledger_lock, &deadline));
}

DISTINCT static void *lock_forwards(void *unused)
{
    pthread_mutex_lock(&ledger_lock);
    next_step();
    await_step(2);
    pthread_mutex_lock(&other_lock); /* stuck forwards */
    return unused;
}

DISTINCT static void *lock_backwards(void *unused)
{
    pthread_mutex_lock(&other_lock);
    next_step();
    await_step(2);
    pthread_mutex_lock(&ledger_lock); /* stuck backwards */
    return unused;
}

DISTINCT static void deadlock(void)
{
    pthread_t first = start_thread(lock_forwards);
    start_thread(lock_backwards);
    await_step(2);
    tell_ready();
    pthread_join(first, NULL); /* stuck joining */
}

/* Nothing runs, then one thread, then two; for as long as it takes on this machine. */
static void *compute(void *unused)
{
    work(0.3);
    return unused;
}

static void phases(void)
{
    linger(0.4);
    compute(NULL);
    WALL_TIMED("two", run_threads(2, compute, 0));
}

/* Three threads on one CPU. Whenever one does not run, it is ready to. */
static void *compete(void *unused)
{
    double start = wall_seconds();
    double start_cpu = thread_seconds();
    work(0.15);
    tell_clock("preempted", wall_seconds() - start - (thread_seconds() - start_cpu));
    return unused;
}

static void one_cpu(void)
{
    cpu_set_t cpus = {0};
    CPU_SET(sched_getcpu(), &cpus);
    REQUIRE(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    run_threads(3, compete, 0);
}

static void *lock_often(void *unused)
{
    static pthread_mutex_t free_lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 20000000; i++) {
        pthread_mutex_lock(&free_lock);
        pthread_mutex_unlock(&free_lock);
    }
    return unused;
}

static void hot_lock(void)
{
    run_threads(1, lock_often, 0);
}

SCENARIOS(SCENARIO(hot_lock), SCENARIO(two_paths), SCENARIO(long_wait), SCENARIO(heap),
          SCENARIO(forked), SCENARIO(two_holders), SCENARIO(crowd), SCENARIO(uncontended),
          SCENARIO(timeout), SCENARIO(deadlock), SCENARIO(phases), SCENARIO(one_cpu))
