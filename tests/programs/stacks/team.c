/* Works in a parallel region of two threads. */
#include "work.h"

DISTINCT static void burn(void)
{
    BURN(0.3);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    burn();
    return 0;
}
