/* A site's own PMPI tool, which counts one call and tells the count at the end. */
#include <mpi.h>
#include <stdio.h>

static int count;

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    count++;
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Finalize(void)
{
    printf("the tool saw %d\n", count);
    return PMPI_Finalize();
}
