/* Polls for a message that never comes: in a tight loop, and in bursts between naps. Prints how
 * often it polled in each way, and for how long. */
#include <mpi.h>

#include "work.h"

enum {
    BURST = 1000,
    NAPS = 20,
    NAP_US = 20000,
};

static MPI_Request request;

DISTINCT static void tight(void)
{
    long count = 0;
    double start_s = MPI_Wtime();
    for (; MPI_Wtime() < start_s + 0.4; count += BURST) {
        for (int i = 0, done; i < BURST; i++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    printf("tight %ld %f\n", count, MPI_Wtime() - start_s);
}

DISTINCT static void bursts(void)
{
    double polled_s = 0;
    for (int nap = 0; nap < NAPS; nap++) {
        double start_s = MPI_Wtime();
        for (int i = 0, done; i < BURST; i++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        polled_s += MPI_Wtime() - start_s;
        usleep(NAP_US);
    }
    printf("bursts %d %f\n", NAPS * BURST, polled_s);
}

int main(int argc, char **argv)
{
    char room;
    MPI_Init(&argc, &argv);
    MPI_Irecv(&room, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    tight();
    bursts();
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
