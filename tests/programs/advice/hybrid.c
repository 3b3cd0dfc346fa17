/* Two ranks of two threads, which sleep for known times in one region. Run as
 * `hybrid SECONDS SECONDS SECONDS SECONDS`, rank 0's threads first. */
#include <mpi.h>

#include "work.h"

int main(int argc, char **argv)
{
    int provided;
    int rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    REQUIRE(argc == 5 && rank < 2);
#pragma omp parallel for num_threads(2) schedule(static)
    for (int thread = 0; thread < 2; thread++)
        usleep((useconds_t)(1e6 * strtod(argv[1 + 2 * rank + thread], NULL)));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
