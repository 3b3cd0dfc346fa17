/* A program, or a module for Python, that is built on stubs.c. */
#include <stdio.h>

int MPI_Bcast(void *buffer, int count, int type, int root, int comm);

int main(void)
{
    char buffer;
    for (int i = 0; i < 3; i++)
        printf("%d\n", MPI_Bcast(&buffer, 1, 2, 3, 4));
    return fflush(stdout);
}
