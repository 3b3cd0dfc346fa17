/* Serial work, then a region in which the two threads are late in turns. Only harmless() is never
 * waited for. As a task, it splits one thread's wait at the first barrier. */
#include <omp.h>

#include "work.h"

DISTINCT static void serial(void)
{
    BURN(0.1);
}

DISTINCT static void planted(void)
{
    BURN(0.15);
}

DISTINCT static void harmless(void)
{
    BURN(0.03);
}

int main(void)
{
    serial();
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
        if (omp_get_thread_num() == turn) {
            planted();
        } else {
#pragma omp task if (turn == 0)
            harmless();
        }
#pragma omp barrier
    }
    return 0;
}
