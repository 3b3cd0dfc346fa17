/* Ways in which a team loses time although all its threads have the same work. */
#include <omp.h>

#include "scenario.h"

DISTINCT static void set_up(void)
{
    BURN(0.1);
}

/* As `omp single`, but the turns are sure to change. */
static void turns(void)
{
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 6; step++) {
        if (step % 2 == omp_get_thread_num())
            set_up();
#pragma omp barrier
        work(0.02);
#pragma omp barrier
    }
}

static void in_order(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int step = 0; step < 20; step++) {
#pragma omp ordered
        usleep(30000);
    }
}

static void tiny(void)
{
    static volatile int cells[64];
    for (double end = omp_get_wtime() + 0.5; omp_get_wtime() < end;) {
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 64; i++)
            cells[i] += i;
    }
}

SCENARIOS(SCENARIO(turns), SCENARIO(in_order), SCENARIO(tiny))
