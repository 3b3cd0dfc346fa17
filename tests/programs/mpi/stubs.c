/* Stands in for MPI as the serial builds of many programs do, with an ABI of its own. */
int MPI_Bcast(void *buffer, int count, int type, int root, int comm)
{
    return buffer ? 1000 * count + 100 * type + 10 * root + comm : 0;
}
