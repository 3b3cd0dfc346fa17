/* Polls for a message that never comes: in a tight loop, between naps, and between long and short
 * pieces of work. Prints how often it polled in each way, and how long it waited; with short work,
 * how long the loop took. Given `hang` or `doze`, it polls for ever. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#include "work.h"

enum {
    BURST = 1000,
    BURSTS = 20,
    NAPS = 2000,
    NAP_US = 50,
    STEPS = 50000,
    STEP_LENGTH = 1000,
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
    for (int burst = 0; burst < BURSTS; burst++) {
        double start_s = MPI_Wtime();
        for (int i = 0, done; i < BURST; i++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        polled_s += MPI_Wtime() - start_s;
        BURN(0.01);
    }
    printf("bursts %d %f\n", BURSTS * BURST, polled_s);
}

DISTINCT static void naps(void)
{
    double start_s = MPI_Wtime();
    for (int i = 0, done; i < NAPS; i++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        usleep(NAP_US);
    }
    printf("naps %d %f\n", NAPS, MPI_Wtime() - start_s);
}

DISTINCT static void overlap(void)
{
    volatile double value = 1;
    double start_s = MPI_Wtime();
    for (int i = 0, done; i < STEPS; i++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (int step = 0; step < STEP_LENGTH; step++)
            value = value * 0.5 + 1;
    }
    printf("overlap %d %f\n", STEPS, MPI_Wtime() - start_s);
}

DISTINCT static void hang(bool dozes)
{
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (int done = 0; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* for ever */
        if (dozes)
            usleep(NAP_US);
    }
}

int main(int argc, char **argv)
{
    char room;
    MPI_Init(&argc, &argv);
    MPI_Irecv(&room, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    if (argc > 1)
        hang(strcmp(argv[1], "doze") == 0);
    /* A barrier keeps each loop apart from the next. */
    void (*const loops[])(void) = {bursts, overlap, naps, tight};
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        MPI_Barrier(MPI_COMM_SELF);
        loops[i]();
    }
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
