/* The program's only wait is one sleep. The MPI library has many. */
#include <mpi.h>

#include "threading/planted.h"

DISTINCT static void dawdle(void)
{
    WALL_TIMED("dawdle", usleep(150000));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        dawdle();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
