/* Multiplies matrices from a deep caller and then from a shallow one, whose samples find the
 * first one's return addresses still on the stack. Prints the seconds of each. */
#include "work.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

enum {
    ORDER = 500
};

static double a[ORDER * ORDER], b[ORDER * ORDER], c[ORDER * ORDER];
static const int order = ORDER;
static const double one = 1;

DISTINCT static void shallow(void)
{
    dgemm_("N", "N", &order, &order, &order, &one, a, &order, b, &order, &one, c, &order);
}

DISTINCT static void deep(void)
{
    volatile char padding[8192];
    padding[0] = 1;
    dgemm_("N", "N", &order, &order, &order, &one, a, &order, b, &order, &one, c, &order);
    padding[1] = padding[0];
}

int main(void)
{
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = b[i] = i % 7;
    double seconds[2] = {0};
    for (int round = 1; round <= 2; round++) {
        double start = thread_seconds();
        while (thread_seconds() < start + 0.2 * round)
            (round == 1 ? deep : shallow)();
        seconds[round - 1] = thread_seconds() - start;
    }
    printf("%f %f\n", seconds[0], seconds[1]);
    return 0;
}
