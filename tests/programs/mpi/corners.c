/* The rarer calls, and the rarer fates of a request. Run it as three ranks, with a scenario's name.
 */
#include <mpi.h>
#include <pthread.h>

#include "work.h"

/* The analyzer follows only the plainest uses of requests. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

enum {
    RANKS = 3,
    MANY = 100,
    THREADS = 4,
    ROUNDS = 5000,
};

static int rank;
static char out[4096], in[4096];

/* Its rank 0 is the world's last. */
static MPI_Comm reversed_world(void)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    return comm;
}

static void collectives(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    const int counts[RANKS] = {1, 2, 3}, places[RANKS] = {0, 8, 16};
    MPI_Exscan(out, in, 5, MPI_INT, MPI_BOR, world);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_BOR, world);
    MPI_Allgatherv(out, counts[rank], MPI_SHORT, in, counts, places, MPI_SHORT, world);
    if (rank == 1)
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 1, world);
    else
        MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, counts[rank], MPI_INT, 1, world);

    const int ones[RANKS] = {1, 1, 1};
    const MPI_Datatype types[RANKS] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[RANKS] = {types[rank], types[rank], types[rank]};
    MPI_Alltoallw(out, ones, places, types, in, ones, places, own_types, world);

    MPI_Comm star, chain; /* from rank 0 to the others; and 0 - 1 - 2 */
    MPI_Dist_graph_create_adjacent(world, rank > 0, (int[]){0}, ones, rank ? 0 : 2, (int[]){1, 2},
                                   ones, MPI_INFO_NULL, 0, &star);
    MPI_Neighbor_allgather(out, 7, MPI_CHAR, in, 7, MPI_CHAR, star);
    MPI_Graph_create(world, RANKS, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, 0, &chain);
    MPI_Request request;
    MPI_Ineighbor_alltoall(out, 9, MPI_CHAR, in, 9, MPI_CHAR, chain, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm side, bridge; /* between ranks 0 and 1, and rank 2 */
    MPI_Comm_split(world, rank == 2, 0, &side);
    MPI_Intercomm_create(side, 0, world, rank == 2 ? 0 : 2, 0, &bridge);
    MPI_Gather(out, 11, MPI_CHAR, in, 11, MPI_CHAR, rank == 2 ? MPI_ROOT : 0, bridge);
    MPI_Reduce(out, in, 3, MPI_INT, MPI_BOR, (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank], bridge);
    MPI_Alltoall(out, 13, MPI_CHAR, in, 13, MPI_CHAR, bridge);
}

/* Messages of 1 to MANY bytes from a rank to itself. */
static void post_many(MPI_Request *requests)
{
    static char rooms[MANY][MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(rooms[i], MANY, MPI_CHAR, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < MANY; i++)
        MPI_Send(out, i + 1, MPI_CHAR, 0, 0, MPI_COMM_SELF);
}

static void *wait_for_many(void *requests)
{
    MPI_Status *ignored = MPI_STATUSES_IGNORE;
    MPI_Waitall(MANY, requests, ignored);
    return NULL;
}

static void completions(void)
{
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int done = 0, indices[MANY];
    post_many(requests);
    while (done != MPI_UNDEFINED)
        MPI_Waitsome(MANY, requests, &done, indices, statuses);
    post_many(requests);
    for (int index = 0; index != MPI_UNDEFINED;)
        MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    post_many(requests);
    for (done = 0; !done;)
        MPI_Testall(MANY, requests, &done, statuses);
    post_many(requests);
    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, wait_for_many, requests) == 0);
    pthread_join(other, NULL);

    MPI_Recv_init(in, MANY, MPI_CHAR, 0, 0, MPI_COMM_SELF, requests);
    for (int size = 10; size <= 20; size += 10) {
        MPI_Start(requests);
        MPI_Ssend(out, size, MPI_CHAR, 0, 0, MPI_COMM_SELF);
        MPI_Wait(requests, statuses);
        MPI_Wait(requests, statuses); /* it is inactive now */
    }
    MPI_Request_free(requests);
    MPI_Sendrecv(out, 9, MPI_CHAR, MPI_PROC_NULL, 0, in, 9, MPI_CHAR, MPI_PROC_NULL, 0,
                 MPI_COMM_WORLD, statuses);
}

/* Only rank 0 is meant to be profiled, so that the senders are known from its side alone. */
static void sources(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm comm = reversed_world();
    if (rank == 0)
        MPI_Irecv(in, MANY, MPI_CHAR, MPI_ANY_SOURCE, 0, comm, &request);
    else if (rank == 2)
        MPI_Send(out, 20, MPI_CHAR, 2, 0, comm);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + 2) % RANKS, &comm); /* perhaps the same handle */
    if (rank == 1)
        MPI_Send(out, 10, MPI_CHAR, 2, 0, comm);
    if (rank)
        return;
    MPI_Message message;
    for (int found = 0; !found;)
        MPI_Improbe(MPI_ANY_SOURCE, 0, comm, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, MANY, MPI_CHAR, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, MANY, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

static void print_class(int code)
{
    int class;
    MPI_Error_class(code, &class);
    if (rank == 0)
        printf("class %d\n", class);
}

/* Errors on any other communicator stay fatal. */
static void errors(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    print_class(MPI_Ssend(out, 1, MPI_DATATYPE_NULL, 0, 0, comm));
    print_class(MPI_Bcast(out, 1, MPI_CHAR, RANKS, comm));
    MPI_Irecv(in, MANY, MPI_CHAR, rank, 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Send(out, 10, MPI_CHAR, rank, 0, comm);
}

static void windows(void)
{
    long *base, values[4] = {0}, results[4];
    MPI_Win window;
    MPI_Request request;
    MPI_Win_allocate(sizeof values, sizeof *values, MPI_INFO_NULL, reversed_world(), &base,
                     &window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Get_accumulate(values, 2, MPI_LONG, results, 2, MPI_LONG, 0, 0, 2, MPI_LONG, MPI_SUM,
                           window);
        MPI_Win_flush(0, window);
        MPI_Fetch_and_op(values, results, MPI_LONG, 0, 0, MPI_NO_OP, window);
        MPI_Compare_and_swap(values, values + 1, results + 1, MPI_LONG, 0, 1, window);
        MPI_Win_flush(0, window);
        MPI_Rput(values, 3, MPI_LONG, 0, 0, 3, MPI_LONG, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
}

static void files(void)
{
    if (rank)
        return;
    MPI_File file;
    MPI_Request request;
    MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_iwrite_at(file, 0, out, 25, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 70, in, 1000, MPI_CHAR, MPI_STATUS_IGNORE); /* meets the end */
    MPI_File_iread(file, in, 5, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 0, in, 6, MPI_SHORT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Handles pass from thread to thread as fast as they are freed. */
static void *churn(void *number)
{
    int tag = (int)(intptr_t)number;
    char room[MANY];
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(room, MANY, MPI_CHAR, MPI_ANY_SOURCE, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Issend(out, 1 + tag, MPI_CHAR, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t team[THREADS];
    for (intptr_t i = 0; rank == 0 && i < THREADS; i++)
        REQUIRE(pthread_create(&team[i], NULL, churn, (void *)i) == 0);
    for (int i = 0; rank == 0 && i < THREADS; i++)
        pthread_join(team[i], NULL);
}

#if MPI_VERSION >= 4
static void version_4(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int next = (rank + 1) % RANKS, previous = (rank + 2) % RANKS;
    MPI_Irecv_c(in, MANY, MPI_CHAR, previous, 0, world, requests);
    MPI_Send_c(out, 3, MPI_INT, next, 0, world);
    MPI_Wait(requests, statuses);
    const MPI_Count counts[RANKS] = {1, 2, 3};
    MPI_Gatherv_c(out, counts[rank], MPI_INT, in, counts, (MPI_Aint[]){0, 4, 8}, MPI_INT, 0, world);

    MPI_Allreduce_init(out, in, 5, MPI_INT, MPI_BOR, world, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, statuses);
    }
    MPI_Request_free(requests);

    MPI_Psend_init(out, 4, 2, MPI_INT, next, 0, world, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 4, MPI_INT, previous, 0, world, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 3, requests[0]);
    MPI_Waitall(2, requests, statuses);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Isendrecv(out, 7, MPI_CHAR, next, 0, in, MANY, MPI_CHAR, previous, 0, world, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"collectives", collectives},
        {"completions", completions},
        {"sources", sources},
        {"errors", errors},
        {"windows", windows},
        {"files", files},
        {"threads", threads},
#if MPI_VERSION >= 4
        {"version_4", version_4},
#endif
    };
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (argc > 1 && strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    }
    return MPI_Finalize();
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
