/* Plain kernels of a fixed amount of work, to be built with and without optimization. Run as
 * `kernels NAME ROUNDS`. The speed-up that unoptimized-build assumes is fitted to them. */
#include <math.h>

#include "scenario.h"

enum {
    SIDE = 200,
    CELLS = SIDE * SIDE,
};

static double first[CELLS], second[CELLS], third[CELLS];
static int columns[CELLS];

DISTINCT static void relax(const double *from, double *to, int side)
{
    for (int i = 1; i < side - 1; i++)
        for (int j = 1; j < side - 1; j++)
            to[i * side + j] = 0.25 * (from[(i - 1) * side + j] + from[(i + 1) * side + j] +
                                       from[i * side + j - 1] + from[i * side + j + 1]);
}

DISTINCT static void multiply(const double *left, const double *right, double *product, int side)
{
    for (int i = 0; i < side; i++)
        for (int k = 0; k < side; k++)
            for (int j = 0; j < side; j++)
                product[i * side + j] += left[i * side + k] * right[k * side + j];
}

DISTINCT static void attract(const double *x, const double *y, double *force, int count)
{
    for (int i = 0; i < count; i++) {
        double sum = 0;
        for (int j = 0; j < count; j++) {
            double dx = x[i] - x[j];
            double dy = y[i] - y[j];
            double square = dx * dx + dy * dy + 0.01;
            sum += dx / (square * sqrt(square));
        }
        force[i] = sum;
    }
}

DISTINCT static void gather(const double *values, const double *vector, double *result, int rows)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int k = 8 * row; k < 8 * row + 8; k++)
            sum += values[k] * vector[columns[k]];
        result[row] = sum;
    }
}

DISTINCT static void insert_all(const double *from, double *sorted, int count)
{
    for (int i = 0; i < count; i++) {
        int j = i;
        for (; j > 0 && sorted[j - 1] > from[i]; j--)
            sorted[j] = sorted[j - 1];
        sorted[j] = from[i];
    }
}

static void fill(void)
{
    unsigned seed = 1;
    for (int i = 0; i < CELLS; i++) {
        first[i] = (double)rand_r(&seed) / RAND_MAX;
        second[i] = (double)rand_r(&seed) / RAND_MAX;
        columns[i] = rand_r(&seed) % CELLS;
    }
}

#define KERNEL(name, repeats, call)                               \
    static void name(void)                                        \
    {                                                             \
        fill();                                                   \
        for (long i = number_argument(0) * (repeats); i > 0; i--) \
            (call);                                               \
    }

KERNEL(stencil, 2000, relax(first, third, SIDE))
KERNEL(matrix, 16, multiply(first, second, third, SIDE))
KERNEL(particles, 50, attract(first, second, third, 1000))
KERNEL(sparse, 3000, gather(first, second, third, CELLS / 8))
KERNEL(sort, 30, insert_all(first, third, 4000))

SCENARIOS(SCENARIO(stencil), SCENARIO(matrix), SCENARIO(particles), SCENARIO(sparse),
          SCENARIO(sort))
