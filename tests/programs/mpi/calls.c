/* Calls of every kind, with sizes that tests/e2e/mpi/test_counts.py works out by arithmetic.
 * calls.F90 and calls.py make the same calls. It runs on three ranks. */
#include <mpi.h>

#include "work.h"

#define WORLD MPI_COMM_WORLD

enum {
    ROOM = 1000
};

static int rank, next, previous;
static int out[ROOM], in[ROOM];

/* Posts more room than any message needs. The barrier makes a ready send legal. */
#define EXPECT(request) \
    (MPI_Irecv(in, ROOM, MPI_INT, previous, 0, WORLD, request), MPI_Barrier(WORLD))

DISTINCT static void send_modes(void)
{
    static char attached[65536];
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Request requests[2];
    EXPECT(requests);
    MPI_Send(out, 10 + rank, MPI_INT, next, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    EXPECT(requests);
    MPI_Ssend(out, 20 + rank, MPI_INT, next, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    EXPECT(requests);
    MPI_Bsend(out, 30 + rank, MPI_INT, next, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    EXPECT(requests);
    MPI_Rsend(out, 40 + rank, MPI_INT, next, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Status statuses[2];
    EXPECT(requests);
    MPI_Issend(out, 50 + rank, MPI_INT, next, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    int count;
    MPI_Get_count(&statuses[0], MPI_INT, &count);
    REQUIRE(count == 50 + previous && statuses[0].MPI_SOURCE == previous);
    EXPECT(requests);
    MPI_Ibsend(out, 60 + rank, MPI_INT, next, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    EXPECT(requests);
    MPI_Irsend(out, 70 + rank, MPI_INT, next, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

DISTINCT static void receive_modes(void)
{
    MPI_Request requests[2];
    MPI_Isend(out, 5, MPI_DOUBLE, next, 1, WORLD, requests);
    MPI_Probe(MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 99, MPI_DOUBLE, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Isend(out, 6, MPI_DOUBLE, next, 2, WORLD, requests);
    MPI_Mprobe(previous, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 99, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Sendrecv_replace(in, 8, MPI_INT, next, 3, previous, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD);

    MPI_Status statuses[2];
    MPI_Recv_init(in, ROOM, MPI_INT, previous, 4, WORLD, &requests[0]);
    MPI_Send_init(out, 7, MPI_INT, next, 4, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

DISTINCT static void collectives(void)
{
    MPI_Bcast(in, 11, MPI_INT, 0, WORLD);
    MPI_Reduce(out, in, 12, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 13, MPI_INT, MPI_MAX, WORLD);
    MPI_Gather(out, 14, MPI_INT, in, 14, MPI_INT, 2, WORLD);
    MPI_Scatter(out, 15, MPI_INT, in, 15, MPI_INT, 0, WORLD);
    MPI_Allgather(out, 16, MPI_INT, in, 16, MPI_INT, WORLD);
    MPI_Alltoall(out, 17, MPI_INT, in, 17, MPI_INT, WORLD);
    MPI_Scan(out, in, 18, MPI_INT, MPI_SUM, WORLD);

    int counts[] = {1, 2, 3};
    int own[] = {rank + 1, rank + 1, rank + 1};
    int places[] = {0, 10, 20};
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
    MPI_Alltoallv(out, own, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);

    MPI_Request request;
    MPI_Ibcast(in, 19, MPI_INT, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Iallreduce(out, in, 21, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

DISTINCT static void communicators(void)
{
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 22, MPI_INT, in, 22, MPI_INT, ring);
    MPI_Comm_free(&ring);

    /* In reverse order, the next rank is the world's previous one. */
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Datatype strided;
    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 2, strided, 2 - previous, 0, in, ROOM, MPI_INT, 2 - next, 0, reversed,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
    MPI_Comm_free(&reversed);
}

DISTINCT static void one_sided(void)
{
    MPI_Win window;
    void *base;
    MPI_Win_allocate(4000, 4, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 23, MPI_INT, next, 0, 23, MPI_INT, window);
    MPI_Get(in, 24, MPI_INT, next, 100, 24, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Accumulate(out, 25, MPI_INT, next, 200, 25, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(next, window);
    MPI_Win_free(&window);
}

DISTINCT static void files(void)
{
    MPI_File file;
    MPI_Offset offset = 1000L * rank;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, offset, out, 26, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, offset, out, 27, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, offset, in, 9, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    send_modes();
    receive_modes();
    collectives();
    communicators();
    one_sided();
    files();
    MPI_Finalize();
    return 0;
}
