/* Ranks that meet after each step. Run as `imbalance HOW SECONDS_OF_RANK_0 SECONDS_OF_RANK_1 ...`:
 * each rank spends its seconds in relax(), besides a little in smooth() that all share.
 *
 * HOW is `compute`, `sleep`, `apart` for sleeping ranks that meet only in MPI_Finalize, or `turns`
 * for a second phase, in smooth(), with the ranks' seconds in reverse. After sleeping, rank 1 fails
 * with `crash` and `abort`, and the ranks wait for each other with `deadlock`. */
#include <mpi.h>
#include <signal.h>

#include "work.h"

enum {
    STEPS = 4
};

DISTINCT static void smooth(double seconds)
{
    BURN(seconds);
}

DISTINCT static void relax(double seconds)
{
    BURN(seconds); /* the uneven work */
}

static void end_badly(const char *how, int rank)
{
    if (strcmp(how, "crash") == 0 && rank == 1)
        raise(SIGSEGV);
    if (strcmp(how, "abort") == 0 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(how, "deadlock") == 0) {
        puts("stuck");
        fflush(stdout);
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    MPI_Init(&argc, &argv);
    double setup = clock_seconds(CLOCK_MONOTONIC) - start;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    REQUIRE(argc > 2 + rank);
    double seconds = strtod(argv[2 + rank], NULL) / STEPS;
    double waited = 0;
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "compute") == 0) {
            smooth(0.01);
            relax(seconds);
        } else if (strcmp(argv[1], "turns") == 0) {
            relax(seconds);
            MPI_Barrier(MPI_COMM_WORLD);
            smooth(strtod(argv[argc - 1 - rank], NULL) / STEPS);
        } else {
            usleep((useconds_t)(1e6 * seconds));
        }
        double arrival = clock_seconds(CLOCK_MONOTONIC);
        if (strcmp(argv[1], "apart") != 0)
            MPI_Barrier(MPI_COMM_WORLD); /* where they meet */
        waited += clock_seconds(CLOCK_MONOTONIC) - arrival;
    }
    end_badly(argv[1], rank);
    double end = clock_seconds(CLOCK_MONOTONIC);
    MPI_Finalize();

    char name[32];
    snprintf(name, sizeof name, "useful%d", rank);
    tell_clock(name, end - start - setup - waited);
    tell_clock("waited", waited);
    return 0;
}
