/* The program's only waits are sleeps, in a region and outside. Meanwhile the runtime's other
 * threads wait in ways of its own. */
#include "threading/planted.h"

DISTINCT static void dawdle(void)
{
    WALL_TIMED("dawdle", usleep(100000));
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
#pragma omp parallel for num_threads(3) schedule(static, 1)
        for (int i = 0; i < 3; i++) {
            if (i == 1)
                dawdle();
        }
        dawdle();
    }
    return 0;
}
