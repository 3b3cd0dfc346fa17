#include "machine/rank.h"

#include <stdlib.h>

#include "base/macros.h"

/* An MPI's own come first: under mpirun inside an allocation, SLURM_PROCID is 0 everywhere. */
static const struct {
    const char *rank, *count;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

/* -1 unless the variable is a whole number. */
static int32_t read_number(const char *name)
{
    const char *text = getenv(name);
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? (int32_t)number : -1;
}

struct machine_rank machine_find_rank(void)
{
    for (size_t i = 0; i < LENGTH(launchers); i++) {
        int32_t rank = read_number(launchers[i].rank);
        int32_t count = read_number(launchers[i].count);
        if (rank >= 0 && rank < count)
            return (struct machine_rank){rank, count};
    }
    return (struct machine_rank){.rank = -1};
}
