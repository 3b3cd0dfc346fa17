/* Turns profiling off around some of its messages and barriers, on two ranks. The tags count up,
 * and the receive of tag 2 is posted during the pause. */
#include <mpi.h>

#include "work.h"

static int rank;

static void exchange(int tag)
{
    char letter = 0;
    MPI_Sendrecv_replace(&letter, 1, MPI_CHAR, !rank, tag, !rank, tag, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

DISTINCT static void unseen(void)
{
    BURN(0.1);
}

DISTINCT static void seen(void)
{
    BURN(0.1);
}

int main(int argc, char **argv)
{
    char in, out = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(0);

    MPI_Pcontrol(0);
    MPI_Pcontrol(-1);
    unseen();
    exchange(1);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(&in, 1, MPI_CHAR, !rank, 2, comm, &request);
    if (rank == 0)
        MPI_Pcontrol(1);
    MPI_Barrier(comm); /* which only one of them sees */
    MPI_Pcontrol(2, "for another tool");

    seen();
    MPI_Send(&out, 1, MPI_CHAR, !rank, 2, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    return MPI_Finalize();
}
