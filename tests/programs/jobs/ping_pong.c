/* Usage: ping_pong ROUNDS [KILLED_ROUND]
 * Ranks 0 and 1 pass a message back and forth. Rank 0 prints its quickest round trip, by its own
 * clock. Rank 1 kills itself as it reaches KILLED_ROUND. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long rounds = strtol(words[1], NULL, 10);
    long killed_round = count > 2 ? strtol(words[2], NULL, 10) : -1;
    long long quickest_ns = 1LL << 62;
    for (long round = 0; round < rounds; round++) {
        long long start_ns = now_ns();
        if (rank == 0)
            MPI_Send(&round, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        long answer;
        MPI_Recv(&answer, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1 && round == killed_round)
            raise(SIGKILL);
        if (rank == 1)
            MPI_Send(&round, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
        long long trip_ns = now_ns() - start_ns;
        quickest_ns = trip_ns < quickest_ns ? trip_ns : quickest_ns;
    }
    if (rank == 0)
        printf("round trip %lld\n", quickest_ns);
    MPI_Finalize();
    return 0;
}
