/* One rank sends to itself, and prints the mean nanoseconds that a call takes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CALLS_PER_MESSAGE = 3
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long messages = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double sent = 1, received, start_s = MPI_Wtime();
    for (long i = 0; i < messages; i++) {
        MPI_Request request;
        MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    printf("call %.2f\n", 1e9 * (MPI_Wtime() - start_s) / (double)(messages * CALLS_PER_MESSAGE));
    return MPI_Finalize();
}
