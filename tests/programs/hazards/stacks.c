/* Stacks that are costly to walk or to store. */
#include "../scenario.h"

static volatile unsigned long sink;

/* Counts steps, not time: the program must get through its own work however costly a sample is. */
DISTINCT static void count_at(int depth)
{
    if (depth > 0)
        count_at(depth - 1);
    else
        for (long i = 0; i < 200000000; i++)
            sink += i;
}

static void deep(void)
{
    TIMED(count_at, (int)number_argument(0));
    printf("%lu\n", sink);
}

/* The two calls differ in their return addresses, so each path is a stack of its own. */
DISTINCT static void wander(int depth, unsigned *seed)
{
    if (depth == 0) {
        for (int i = 0; i < 20000; i++)
            sink += i;
    } else if (rand_r(seed) & 256) {
        wander(depth - 1, seed);
        sink += 1;
    } else {
        wander(depth - 1, seed);
        sink ^= 2;
    }
}

DISTINCT static void wander_for(double seconds)
{
    unsigned seed = 1;
    int depth = (int)number_argument(0);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int i = 0; i < 200; i++)
            wander(depth, &seed);
}

/* ever_new DEPTH MILLISECONDS */
static void ever_new(void)
{
    TIMED(wander_for, (double)number_argument(1) / 1000);
}

static void ever_new_when_told(void)
{
    tell_ready();
    await_file("go");
    ever_new();
    puts("finished");
}

SCENARIOS(SCENARIO(deep), SCENARIO(ever_new), SCENARIO(ever_new_when_told))
