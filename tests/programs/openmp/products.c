/* Five matrix products, for a threaded BLAS. */
#include "work.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

enum {
    ORDER = 800
};

static double factor[ORDER * ORDER], product[ORDER * ORDER];

int main(void)
{
    const int order = ORDER;
    const double one = 1;
    for (int i = 0; i < ORDER * ORDER; i++)
        factor[i] = 1;
    for (int i = 0; i < 5; i++)
        dgemm_("N", "N", &order, &order, &order, &one, factor, &order, factor, &order, &one,
               product, &order);
    printf("%g\n", product[0]);
    return 0;
}
