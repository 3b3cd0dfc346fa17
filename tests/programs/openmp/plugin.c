/* A library with a region, whose body ends in a tail call to the runtime. */
#include <omp.h>

static int count;

int run(void);

int run(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        count += omp_get_num_threads();
#pragma omp barrier
    }
    return count;
}
