/* poisson [POINTS_A_SIDE]
 *
 * Solves Poisson's equation in a cube by conjugate gradients, preconditioned with a symmetric
 * Gauss-Seidel sweep, on a 27-point stencil stored as a sparse matrix. The exact solution is 1
 * everywhere. Nothing here knows about the profiler.
 *
 * Every loop of the solver runs on all OpenMP threads but the sweep, in which each row needs the
 * one before it. With -DBLOCKS, each thread sweeps a block of rows as if the others were not there.
 */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STENCIL_POINTS = 27,
    MOST_ITERATIONS = 1000,
};

/* Compressed sparse rows. */
struct matrix {
    int row_count;
    int *row_starts, *columns;
    double *values;
};

static const double diagonal = STENCIL_POINTS - 1;

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block) {
        fputs("poisson: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

static struct matrix assemble(int side)
{
    int rows = side * side * side;
    struct matrix matrix = {rows, allocate((size_t)rows + 1, sizeof(int)),
                            allocate((size_t)rows * STENCIL_POINTS, sizeof(int)),
                            allocate((size_t)rows * STENCIL_POINTS, sizeof(double))};
    int used = 0;
    for (int row = 0; row < rows; row++) {
        for (int point = 0; point < STENCIL_POINTS; point++) {
            int x = row % side + point % 3 - 1;
            int y = row / side % side + point / 3 % 3 - 1;
            int z = row / side / side + point / 9 - 1;
            if (x < 0 || x >= side || y < 0 || y >= side || z < 0 || z >= side)
                continue;
            matrix.columns[used] = (z * side + y) * side + x;
            matrix.values[used] = matrix.columns[used] == row ? diagonal : -1;
            used++;
        }
        matrix.row_starts[row + 1] = used;
    }
    return matrix;
}

static void multiply(const struct matrix *matrix, const double *x, double *product)
{
#pragma omp parallel for
    for (int row = 0; row < matrix->row_count; row++) {
        double sum = 0;
        for (int i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++)
            sum += matrix->values[i] * x[matrix->columns[i]];
        product[row] = sum;
    }
}

/* From `first` to before `end`. */
struct block {
    int first, end;
};

static void relax_row(const struct matrix *matrix, struct block block, int row, const double *right,
                      double *x)
{
    double rest = right[row];
    for (int i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++) {
        int column = matrix->columns[i];
        if (column >= block.first && column < block.end)
            rest -= matrix->values[i] * x[column];
    }
    x[row] += rest / diagonal;
}

static void precondition(const struct matrix *matrix, const double *residual, double *smoothed)
{
    memset(smoothed, 0, (size_t)matrix->row_count * sizeof *smoothed);
#ifdef BLOCKS
#pragma omp parallel
#endif
    {
        long rows = matrix->row_count;
        int thread = omp_get_thread_num();
        int threads = omp_get_num_threads();
        struct block block = {(int)(rows * thread / threads), (int)(rows * (thread + 1) / threads)};
        for (int row = block.first; row < block.end; row++)
            relax_row(matrix, block, row, residual, smoothed);
        for (int row = block.end - 1; row >= block.first; row--)
            relax_row(matrix, block, row, residual, smoothed);
    }
}

static double dot(int count, const double *x, const double *y)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

/* result = x + factor * y */
static void add_scaled(int count, const double *x, double factor, const double *y, double *result)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        result[i] = x[i] + factor * y[i];
}

/* Starts from x = 0, uses up `residual`, and returns the number of iterations. */
static int solve(const struct matrix *matrix, double *residual, double *x)
{
    int count = matrix->row_count;
    double *smoothed = allocate(count, sizeof(double));
    double *direction = allocate(count, sizeof(double));
    double *product = allocate(count, sizeof(double));
    double goal = 1e-20 * dot(count, residual, residual);
    double previous = 1;
    int iteration = 0;
    for (; iteration < MOST_ITERATIONS && dot(count, residual, residual) > goal; iteration++) {
        precondition(matrix, residual, smoothed);
        double current = dot(count, residual, smoothed);
        add_scaled(count, smoothed, current / previous, direction, direction);
        previous = current;
        multiply(matrix, direction, product);
        double step = current / dot(count, direction, product);
        add_scaled(count, x, step, direction, x);
        add_scaled(count, residual, -step, product, residual);
    }
    free(smoothed);
    free(direction);
    free(product);
    return iteration;
}

int main(int argc, char **argv)
{
    long side = argc > 1 ? strtol(argv[1], NULL, 10) : 64;
    if (side < 2 || side > 400) {
        fputs("poisson: give from 2 to 400 points a side\n", stderr);
        return 2;
    }
    struct matrix matrix = assemble((int)side);
    double *x = allocate(matrix.row_count, sizeof(double));
    double *right = allocate(matrix.row_count, sizeof(double));
    for (int row = 0; row < matrix.row_count; row++)
        for (int i = matrix.row_starts[row]; i < matrix.row_starts[row + 1]; i++)
            right[row] += matrix.values[i];

    int iterations = solve(&matrix, right, x);
    double error = 0;
    for (int row = 0; row < matrix.row_count; row++)
        error = fmax(error, fabs(x[row] - 1));
    printf("%d unknowns, %d iterations, largest error %.1e\n", matrix.row_count, iterations, error);

    free(x);
    free(right);
    free(matrix.row_starts);
    free(matrix.columns);
    free(matrix.values);
    return error < 1e-6 ? 0 : 1;
}
