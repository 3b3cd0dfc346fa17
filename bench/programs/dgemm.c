/* Multiplies matrices for two seconds. OpenBLAS's kernels have no unwind tables. */
#include <stdio.h>
#include <time.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

enum {
    ORDER = 1000
};

static double factor[ORDER * ORDER], product[ORDER * ORDER];

int main(void)
{
    const int order = ORDER;
    const double one = 1;
    for (int i = 0; i < ORDER * ORDER; i++)
        factor[i] = i % 7;
    while (clock() < 2 * CLOCKS_PER_SEC)
        dgemm_("N", "N", &order, &order, &order, &one, factor, &order, factor, &order, &one,
               product, &order);
    printf("%g\n", product[0]);
    return 0;
}
