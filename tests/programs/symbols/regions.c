/* Two OpenMP regions in one function, and one in the next. Valid as C and as C++. */
#include "work.h"

DISTINCT static void solve(void)
{
#pragma omp parallel num_threads(2) /* the first region */
    {
        BURN(0.05)
    }
#pragma omp parallel for num_threads(2) /* the second region */
    for (int i = 0; i < 2; i++) {
        BURN(0.05)
    }
}

DISTINCT void finish(void)
{
#pragma omp parallel num_threads(2) /* the third region */
    {
        BURN(0.05)
    }
}

int main(void)
{
    solve();
    finish();
    return 0;
}
