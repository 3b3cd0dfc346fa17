/* Sends messages in every mode and on every kind of communicator, on three ranks.
 *
 * Each message says who sent it and with which call, so what MPI delivered tells which send and
 * which receive belong together. Each rank writes that to delivered.RANK, a line for a message:
 * sender, receiver, tag, bytes, the call that sent it, and the call that completed the receive. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RANKS = 3,
    MANY = 40,
    LETTER_MAX_BYTES = 256,
};

struct letter {
    char text[LETTER_MAX_BYTES];
};

static int rank, next, previous;
static FILE *delivered;

/* Fills a letter, and returns a size that the rank's recent letters have not had. */
static int compose(struct letter *letter, const char *call)
{
    static int count;
    snprintf(letter->text, sizeof letter->text, "%d %s", rank, call);
    return 32 + count++ % 200;
}

static void note(const struct letter *letter, const MPI_Status *status, const char *call)
{
    int size_bytes;
    MPI_Get_count(status, MPI_BYTE, &size_bytes);
    fprintf(delivered, "%c %d %d %d %s %s\n", letter->text[0], rank, status->MPI_TAG, size_bytes,
            letter->text + 2, call);
}

#define SEND(call, letter, ...) call(letter, compose(letter, #call), MPI_BYTE, __VA_ARGS__)
#define INTO(letter) letter, LETTER_MAX_BYTES, MPI_BYTE

static void receive(int source, int tag, MPI_Comm comm)
{
    struct letter in;
    MPI_Status status;
    MPI_Recv(INTO(&in), source, tag, comm, &status);
    note(&in, &status, "MPI_Recv");
}

static void await(struct letter *in, MPI_Request *request)
{
    MPI_Status status;
    MPI_Wait(request, &status);
    note(in, &status, "MPI_Wait");
}

/* All have one envelope, and are completed in the reverse of the order in which they were posted.
 */
static void send_in_each_mode(void)
{
    static char space[4096];
    struct letter in[8], out[8];
    MPI_Request receives[8], sends[4];
    MPI_Buffer_attach(space, sizeof space);
    for (int i = 0; i < 8; i++)
        MPI_Irecv(INTO(&in[i]), previous, 1, MPI_COMM_WORLD, &receives[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    SEND(MPI_Send, &out[0], next, 1, MPI_COMM_WORLD);
    SEND(MPI_Ssend, &out[1], next, 1, MPI_COMM_WORLD);
    SEND(MPI_Bsend, &out[2], next, 1, MPI_COMM_WORLD);
    SEND(MPI_Rsend, &out[3], next, 1, MPI_COMM_WORLD);
    SEND(MPI_Isend, &out[4], next, 1, MPI_COMM_WORLD, &sends[0]);
    SEND(MPI_Issend, &out[5], next, 1, MPI_COMM_WORLD, &sends[1]);
    SEND(MPI_Ibsend, &out[6], next, 1, MPI_COMM_WORLD, &sends[2]);
    SEND(MPI_Irsend, &out[7], next, 1, MPI_COMM_WORLD, &sends[3]);
    for (int i = 8; i--;)
        await(&in[i], &receives[i]);
    MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);
    SEND(MPI_Send, &out[0], MPI_PROC_NULL, 1, MPI_COMM_WORLD);
    MPI_Recv(INTO(&in[0]), MPI_PROC_NULL, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each completes some of the requests, and returns how many. */
typedef int completer(MPI_Request *requests, int *indices, MPI_Status *statuses);

static int all_indices(int *indices, int done)
{
    for (int i = 0; i < MANY; i++)
        indices[i] = i;
    return done ? MANY : 0;
}

static int wait_all(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    MPI_Waitall(MANY, requests, statuses);
    return all_indices(indices, 1);
}

static int wait_any(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    MPI_Waitany(MANY, requests, indices, statuses);
    return 1;
}

static int wait_some(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count;
    MPI_Waitsome(MANY, requests, &count, indices, statuses);
    return count;
}

static int test_all(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int done;
    MPI_Testall(MANY, requests, &done, statuses);
    return all_indices(indices, done);
}

static int test_any(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int done;
    MPI_Testany(MANY, requests, indices, &done, statuses);
    return done;
}

static int test_some(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count;
    MPI_Testsome(MANY, requests, &count, indices, statuses);
    return count;
}

static void receive_wildcards(completer *complete, const char *call)
{
    struct letter in[MANY], out;
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int indices[MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(INTO(&in[i]), MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < MANY; i++)
        SEND(MPI_Send, &out, i % 2 ? next : previous, i % 3, MPI_COMM_WORLD);
    for (int left = MANY; left;) {
        int count = complete(requests, indices, statuses);
        for (int i = 0; i < count; i++, left--)
            note(&in[indices[i]], &statuses[i], call);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void start_persistent(void)
{
    struct letter in, out;
    MPI_Request requests[2];
    MPI_Recv_init(INTO(&in), MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&out, compose(&out, ""), MPI_BYTE, next, 3, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 4; i++) {
        compose(&out, i % 2 ? "MPI_Startall" : "MPI_Start");
        if (i % 2) {
            MPI_Startall(2, requests);
        } else {
            MPI_Start(&requests[0]);
            MPI_Start(&requests[1]);
        }
        await(&in, &requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* the first is inactive by now */
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* A probe takes its message at once, so the receive that follows gets a later one. */
static void probe_and_match(void)
{
    struct letter in[2], out[3];
    MPI_Request sends[3], request;
    MPI_Message messages[2];
    MPI_Status status;
    for (int i = 0; i < 3; i++)
        SEND(MPI_Isend, &out[i], next, 4, MPI_COMM_WORLD, &sends[i]);
    MPI_Mprobe(MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &messages[0], MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        MPI_Improbe(previous, 4, MPI_COMM_WORLD, &found, &messages[1], MPI_STATUS_IGNORE);
    receive(previous, 4, MPI_COMM_WORLD);
    MPI_Imrecv(INTO(&in[1]), &messages[1], &request);
    await(&in[1], &request);
    MPI_Mrecv(INTO(&in[0]), &messages[0], &status);
    note(&in[0], &status, "MPI_Mrecv");
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
}

static void exchange(int to, int from, MPI_Comm comm)
{
    struct letter in, out;
    MPI_Status status;
    SEND(MPI_Sendrecv, &out, to, 5, INTO(&in), from, 5, comm, &status);
    note(&in, &status, "MPI_Sendrecv");
}

static void cancel_and_replace(void)
{
    struct letter letter;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(INTO(&letter), previous, 6, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    compose(&letter, "MPI_Sendrecv_replace");
    MPI_Sendrecv_replace(INTO(&letter), next, 6, previous, 6, MPI_COMM_WORLD, &status);
    note(&letter, &status, "MPI_Sendrecv_replace");
}

/* Passes a message around a new communicator, holds one barrier on it, and frees it. */
static void use(MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL)
        return;
    int own, size;
    MPI_Comm_rank(*comm, &own);
    MPI_Comm_size(*comm, &size);
    exchange((own + 1) % size, MPI_ANY_SOURCE, *comm);
    MPI_Barrier(*comm);
    MPI_Comm_free(comm);
}

/* The same envelope on each, received in another order than it was sent. */
static void tell_duplicates_apart(void)
{
    struct letter out[4];
    MPI_Comm comms[4] = {MPI_COMM_WORLD};
    MPI_Request requests[4];
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_dup(comms[1], &comms[2]);
    MPI_Comm_idup(MPI_COMM_WORLD, &comms[3], &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < 4; i++)
        SEND(MPI_Isend, &out[i], next, 7, comms[i], &requests[i]);
    for (int i = 4; i--;)
        receive(previous, 7, comms[i]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

    struct letter in;
    MPI_Irecv(INTO(&in), MPI_ANY_SOURCE, 7, comms[3], &requests[0]);
    SEND(MPI_Send, &out[0], next, 7, comms[3]);
    for (int i = 1; i < 4; i++)
        MPI_Comm_free(&comms[i]);
    await(&in, &requests[0]);
}

static void make_subsets(void)
{
    MPI_Comm comm, grid;
    MPI_Group everyone, pair;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Group_incl(everyone, 2, (int[]){2, 0}, &pair);
    for (int i = 0; i < 2 && rank != 1; i++) { /* which rank 1 never learns of */
        MPI_Comm_create_group(MPI_COMM_WORLD, pair, 0, &comm);
        use(&comm);
    }
    MPI_Comm_create(MPI_COMM_WORLD, pair, &comm);
    use(&comm);
    MPI_Comm_split(MPI_COMM_WORLD, rank ? 0 : MPI_UNDEFINED, -rank, &comm);
    use(&comm);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &comm);
    use(&comm);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
    use(&comm);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){RANKS, 1}, (int[]){1, 1}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){1, 0}, &comm);
    use(&comm);
    use(&grid);
    exchange(0, 0, MPI_COMM_SELF);
    MPI_Group_free(&pair);
    MPI_Group_free(&everyone);
}

/* Rank 1 faces ranks 0 and 2. */
static void join_groups(void)
{
    MPI_Comm side, inters[2], merged;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, !(rank % 2), 8, &inters[0]);
    MPI_Comm_dup(inters[0], &inters[1]);
    for (int i = 0; i < 2; i++) {
        for (int peer = 0; peer <= rank % 2; peer++)
            exchange(peer, peer, inters[i]);
        int value = 0, root = rank == 2 ? MPI_ROOT : rank == 0 ? MPI_PROC_NULL : 1;
        MPI_Bcast(&value, 1, MPI_INT, root, inters[i]);
    }
    MPI_Intercomm_merge(inters[1], rank % 2, &merged);
    use(&merged);
}

static void take_part_in_collectives(void)
{
    int in[4 * RANKS] = {0}, out[4 * RANKS] = {0};
    MPI_Request requests[3];
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Alltoall(out, 4, MPI_INT, in, 4, MPI_INT, MPI_COMM_WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Ibcast(&in[0], 1, MPI_INT, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
    MPI_Iallreduce(out, &in[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[2]);
    for (int i = 0; i < 3; i++)
        MPI_Wait(&requests[(rank + i) % 3], MPI_STATUS_IGNORE);
}

/* Persistent collectives, which ranks may start in any order. */
static void start_collectives(void)
{
#if MPI_VERSION >= 4
    int values[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        values[i] = rank;
        MPI_Bcast_init(&values[i], 1, MPI_INT, i, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[i]);
    }
#ifdef SAME_ORDER
    int first = 0;
#else
    int first = rank % 2;
#endif
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[first]);
        MPI_Start(&requests[!first]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
    if (rank == 0)
        puts("persistent collectives");
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    char path[32];
    snprintf(path, sizeof path, "delivered.%d", rank);
    delivered = fopen(path, "w");
    if (!delivered)
        return EXIT_FAILURE;

    send_in_each_mode();
    MPI_Barrier(MPI_COMM_WORLD);
    receive_wildcards(wait_all, "MPI_Waitall");
    receive_wildcards(wait_any, "MPI_Waitany");
    receive_wildcards(wait_some, "MPI_Waitsome");
    receive_wildcards(test_all, "MPI_Testall");
    receive_wildcards(test_any, "MPI_Testany");
    receive_wildcards(test_some, "MPI_Testsome");
    start_persistent();
    probe_and_match();
    cancel_and_replace();
    tell_duplicates_apart();
    make_subsets();
    join_groups();
    take_part_in_collectives();
    start_collectives();
    fclose(delivered);
    return MPI_Finalize();
}
