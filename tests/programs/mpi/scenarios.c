/* Ways of using MPI that make profilers miscount or hang. Run as `PROGRAM SCENARIO`. */
#include <mpi.h>

#include "scenario.h"

#define WORLD MPI_COMM_WORLD

static int rank, size;

static void start(int threading)
{
    int provided;
    MPI_Init_thread(NULL, NULL, threading, &provided);
    REQUIRE(provided >= threading);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

/* Each rank passes 100 + rank bytes to the next, five times. */
static void ring(void)
{
    start(MPI_THREAD_SINGLE);
    char out[200] = {0};
    char in[200];
    for (int i = 0; i < 5; i++)
        MPI_Sendrecv(out, 100 + rank, MPI_CHAR, (rank + 1) % size, 0, in, sizeof in, MPI_CHAR,
                     MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}

/* One thread completes the receives that another has posted. */
static void *wait_for(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static void *exchange(void *unused)
{
    static _Atomic int tags;
    int tag = tags++;
    int out[3] = {0};
    int in[50][8];
    MPI_Request requests[50];
    for (int i = 0; i < 50; i++) {
        MPI_Irecv(in[i], 8, MPI_INT, 1 - rank, tag, WORLD, &requests[i]);
        MPI_Send(out, 3, MPI_INT, 1 - rank, tag, WORLD);
    }
    for (int i = 1; i < 50; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    pthread_t helper;
    REQUIRE(pthread_create(&helper, NULL, wait_for, &requests[0]) == 0);
    pthread_join(helper, NULL);
    return unused;
}

static void threads(void)
{
    start(MPI_THREAD_MULTIPLE);
    run_threads(4, exchange, 0);
    MPI_Finalize();
}

/* Rank 0 polls for three messages, each ended by another kind of test, and tells its counts. */
static void polling(void)
{
    start(MPI_THREAD_SINGLE);
    char data[3][64] = {0};
    MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int i = 0; i < 3 && rank == 1; i++) {
        usleep(20000);
        MPI_Send(data[i], 10 << i, MPI_CHAR, 0, i, WORLD);
    }
    if (rank == 0) {
        long polls[3] = {0};
        int index;
        MPI_Status statuses[3];
        MPI_Irecv(data[0], 64, MPI_CHAR, 1, 0, WORLD, &requests[2]);
        for (int done = 0; !done; polls[0]++)
            MPI_Testany(3, requests, &index, &done, MPI_STATUS_IGNORE);
        MPI_Irecv(data[1], 64, MPI_CHAR, 1, 1, WORLD, &requests[1]);
        for (int done = 0, indices[3]; !done; polls[1]++)
            MPI_Testsome(3, requests, &done, indices, statuses);
        MPI_Irecv(data[2], 64, MPI_CHAR, 1, 2, WORLD, &requests[0]);
        for (int done = 0; !done; polls[2]++)
            MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
        printf("MPI_Testany %ld\nMPI_Testsome %ld\nMPI_Test %ld\n", polls[0], polls[1], polls[2]);

        MPI_Irecv(data[0], 64, MPI_CHAR, 1, 3, WORLD, &requests[3]);
        MPI_Cancel(&requests[3]);
        MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}

/* The arguments that MPI_IN_PLACE makes void hold what would crash a tool that read them. */
static void in_place(void)
{
    start(MPI_THREAD_SINGLE);
    int data[8] = {0};
    MPI_Allgather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, data, 2, MPI_INT, WORLD);
    int counts[] = {3, 3};
    int places[] = {0, 3};
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, data, counts, places, MPI_INT,
                  WORLD);
    if (rank == 0)
        MPI_Gatherv(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, data, counts, places, MPI_INT, 0, WORLD);
    else
        MPI_Gatherv(data, 3, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 0, WORLD);
    MPI_Finalize();
}

/* Of three ranks, 1 is a group of its own. It sends to the other group's second, which is 2. */
static void intercommunicator(void)
{
    start(MPI_THREAD_SINGLE);
    MPI_Comm half;
    MPI_Comm between;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &between);
    int data[8] = {0};
    if (rank == 1)
        MPI_Send(data, 5, MPI_INT, 1, 0, between);
    if (rank == 2)
        MPI_Recv(data, 8, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
    int roots[] = {MPI_ROOT, 0, MPI_PROC_NULL};
    MPI_Bcast(data, 7, MPI_INT, roots[rank], between);
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
    MPI_Finalize();
}

DISTINCT static void await_partner(void)
{
    int data;
    MPI_Recv(&data, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE); /* for the late rank */
}

/* Rank 0 waits while rank 1 sleeps, and tells how long, in elapsed time and in CPU time. */
static void late(void)
{
    start(MPI_THREAD_SINGLE);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        double start_s = clock_seconds(CLOCK_MONOTONIC);
        TIMED(await_partner);
        tell_clock("waited", clock_seconds(CLOCK_MONOTONIC) - start_s);
    } else {
        usleep(500000);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    }
    MPI_Finalize();
}

/* The names of the standard are reserved, but programs use their like. */
DISTINCT static void mpi_exchange(void)
{
    BURN(WORK_SECONDS);
}

static void lookalike(void)
{
    start(MPI_THREAD_SINGLE);
    TIMED(mpi_exchange);
    MPI_Finalize();
}

/* Rank 3 never sends. It aborts the job once the file "go" is there. */
DISTINCT static void stuck(void)
{
    start(MPI_THREAD_SINGLE);
    MPI_Barrier(WORLD);
    tell_ready();
    if (rank != 3)
        MPI_Recv(&size, 1, MPI_INT, 3, 0, WORLD, MPI_STATUS_IGNORE); /* never matched */
    await_file("go");
    MPI_Abort(WORLD, 7);
}

SCENARIOS(SCENARIO(ring), SCENARIO(threads), SCENARIO(polling), SCENARIO(in_place),
          SCENARIO(intercommunicator), SCENARIO(late), SCENARIO(lookalike), SCENARIO(stuck))
