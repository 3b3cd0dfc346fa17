/* Two ranks swap the 2,000 values of a border in each step: with `small_messages STEPS 1` one at a
 * time, and with `small_messages STEPS 2000` all at once. */
#include <mpi.h>

#include "work.h"

enum {
    BORDER = 2000
};

DISTINCT static void swap_border(int partner, int batch)
{
    static double out[BORDER];
    static double in[BORDER];
    for (int i = 0; i < BORDER; i += batch)
        MPI_Sendrecv(out + i, batch, MPI_DOUBLE, partner, 0, in + i, batch, MPI_DOUBLE, partner, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

DISTINCT static void relax(void)
{
    BURN(0.0003);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc == 3);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--) {
        relax();
        swap_border(1 - rank, (int)strtol(argv[2], NULL, 10));
    }
    MPI_Finalize();
    return 0;
}
