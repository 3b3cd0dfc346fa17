/* Serial time and imbalance, timed by the program itself: planted SERIAL HEAVY LIGHT, in seconds.
 * With a fourth argument, the team shares the serial work. */
#include <omp.h>

#include "work.h"

enum {
    STEPS = 4
};

static double region_s, imbalance_s;

DISTINCT static void prepare(double seconds)
{
    BURN(seconds); /* the serial line */
}

DISTINCT static void refine(double seconds)
{
    BURN(seconds); /* the uneven line */
}

DISTINCT static void smooth(double seconds)
{
    BURN(seconds);
}

DISTINCT static void relax(double heavy_s, double light_s)
{
    double done[2];
    double start = clock_seconds(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(2) /* the region */
    {
        smooth(light_s);
        if (omp_get_thread_num() == 1)
            refine(heavy_s - light_s);
        done[omp_get_thread_num()] = clock_seconds(CLOCK_MONOTONIC);
    }
    double end = clock_seconds(CLOCK_MONOTONIC);
    region_s += end - start;
    imbalance_s += 2 * end - done[0] - done[1];
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 3);
    double start = clock_seconds(CLOCK_MONOTONIC);
    REQUIRE(omp_get_max_threads() > 0); /* starts the runtime */
    double serial_s = strtod(argv[1], NULL) / STEPS;
    for (int step = 0; step < STEPS; step++) {
        if (argc > 4) {
#pragma omp parallel num_threads(2)
            prepare(serial_s / 2);
        } else {
            prepare(serial_s);
        }
        relax(strtod(argv[2], NULL) / STEPS, strtod(argv[3], NULL) / STEPS);
    }
    tell_clock("region", region_s);
    tell_clock("imbalance", imbalance_s);
    tell_clock("serial", clock_seconds(CLOCK_MONOTONIC) - start - region_s);
    return 0;
}
