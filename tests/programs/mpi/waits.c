/* Ranks that keep each other waiting. Run as `waits HOW`, or `waits relay|overlap|alone SECONDS`.
 *
 * Rank 1 is the late one. Each rank tells, as the clock `waitedRANK`, for how long it was in its
 * call before rank 1 had reached its own. All ranks must share one node's clock. */
#include <mpi.h>

#include "work.h"

enum {
    STEPS = 3,
    LATE = 1,
    LARGE_BYTES = 1 << 20,
};

#define STEP_SECONDS 0.06
#define WORLD MPI_COMM_WORLD

static int rank, rank_count;
static char data[2][LARGE_BYTES];

DISTINCT static void planted(double seconds)
{
    BURN(seconds);
}

DISTINCT static void harmless(double seconds)
{
    BURN(seconds);
}

DISTINCT static void small_message(void)
{
    if (rank == LATE)
        MPI_Send(data[0], 8, MPI_BYTE, 0, 0, WORLD);
    else if (rank == 0)
        MPI_Recv(data[0], 8, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

DISTINCT static void probed_message(void)
{
    if (rank == 0)
        MPI_Probe(LATE, 0, WORLD, MPI_STATUS_IGNORE);
    small_message();
}

DISTINCT static void large_message(void)
{
    if (rank == 0)
        MPI_Ssend(data[0], LARGE_BYTES, MPI_BYTE, LATE, 0, WORLD);
    else if (rank == LATE)
        MPI_Recv(data[0], LARGE_BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

DISTINCT static void two_messages(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++) {
        if (rank == LATE)
            MPI_Isend(data[i], 8, MPI_BYTE, 0, i, WORLD, &requests[i]);
        else
            MPI_Irecv(data[i], 8, MPI_BYTE, LATE, i, WORLD, &requests[i]);
    }
    MPI_Waitall(2, requests, statuses);
}

DISTINCT static void barrier(void)
{
    MPI_Barrier(WORLD);
}

DISTINCT static void sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, data[0], 1, MPI_INT, MPI_SUM, WORLD);
}

DISTINCT static void broadcast(void)
{
    MPI_Bcast(data[0], 8, MPI_BYTE, LATE, WORLD);
}

static void keep_waiting(void (*meet)(void))
{
    double arrivals[STEPS];
    for (int step = 0; step < STEPS; step++) {
        if (rank == LATE)
            planted(STEP_SECONDS);
        else
            harmless(STEP_SECONDS / 10);
        arrivals[step] = clock_seconds(CLOCK_MONOTONIC);
        meet();
    }
    double late_arrivals[STEPS];
    memcpy(late_arrivals, arrivals, sizeof arrivals);
    MPI_Bcast(late_arrivals, STEPS, MPI_DOUBLE, LATE, WORLD);
    double waited = 0;
    for (int step = 0; step < STEPS; step++)
        waited += late_arrivals[step] > arrivals[step] ? late_arrivals[step] - arrivals[step] : 0;
    char name[32];
    snprintf(name, sizeof name, "waited%d", rank);
    tell_clock(name, waited);
}

/* Both ranks have the same work, unless rank 1 is `alone` with it. It needs nothing of the message,
 * and is a sleep, so that it takes the same time on a busy machine. */
DISTINCT static void pass_on(const char *how, double seconds)
{
    int works_first = rank == LATE && strcmp(how, "overlap") != 0;
    if (works_first)
        usleep((useconds_t)(1e6 * seconds));
    small_message();
    if (!works_first && strcmp(how, "alone") != 0)
        usleep((useconds_t)(1e6 * seconds));
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*meet)(void);
    } ways[] = {
        {"small_message", small_message},   {"large_message", large_message},
        {"two_messages", two_messages},     {"barrier", barrier},
        {"probed_message", probed_message}, {"sum", sum},
        {"broadcast", broadcast},
    };
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &rank_count);
    REQUIRE(argc > 1 && rank_count > LATE);
    MPI_Barrier(WORLD);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0)
            keep_waiting(ways[i].meet);
    }
    if (argc > 2)
        pass_on(argv[1], strtod(argv[2], NULL));
    MPI_Finalize();
    return 0;
}
