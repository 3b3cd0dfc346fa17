/* Built twice, for libgomp and as a library for libomp, so that both runtimes serve one process. */
#include <omp.h>
#include <stdio.h>

int count_in_library(void);

static int count(void)
{
    static omp_lock_t lock;
    int total = 0;
    omp_init_lock(&lock);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 1000; i++) {
        omp_set_lock(&lock);
        total++;
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
    return total;
}

#ifdef __clang__
int count_in_library(void)
{
    return count();
}
#else
int main(void)
{
    printf("%d\n", count());
    printf("%d\n", count_in_library());
    return 0;
}
#endif
