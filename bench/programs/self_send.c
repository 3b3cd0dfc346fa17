/* One rank sends to itself, and prints the nanoseconds that a call takes in its fastest round. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 20,
    CALLS_PER_MESSAGE = 3,
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long messages = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double best_s = 0, sent = 1, received;
    for (int round = 0; round < ROUNDS; round++) {
        double start_s = MPI_Wtime();
        for (long i = 0; i < messages; i++) {
            MPI_Request request;
            MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        double took_s = MPI_Wtime() - start_s;
        best_s = round && best_s < took_s ? best_s : took_s;
    }
    printf("%.2f\n", 1e9 * best_s / (double)(messages * CALLS_PER_MESSAGE));
    return MPI_Finalize();
}
