/* Usage: even_work SECONDS
 * Shares that much CPU time evenly among its ranks and threads, in steps that all finish together.
 * Whatever slows it lies in how it is placed. */
#include <omp.h>

#include "work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
    STEP_COUNT = 10
};

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    double step_seconds = strtod(argv[1], NULL) / STEP_COUNT;
    int rank_count = 1;
#ifdef WITH_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
#endif
    for (int step = 0; step < STEP_COUNT; step++) {
#ifdef _OPENMP
#pragma omp parallel
        BURN(step_seconds / rank_count / omp_get_num_threads());
#else
        BURN(step_seconds / rank_count);
#endif
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
