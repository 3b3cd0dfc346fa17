#include "advice/launchers.h"

#include <string.h>

static const struct advice_launcher launchers[] = {
    {"Open MPI",
     {"mpirun --map-by slot:PE=", " --bind-to core"},
     {"mpirun --map-by ppr:", ":node"},
     "mpirun --map-by core --bind-to core"},
    {"MPICH", {"mpiexec -bind-to core:", ""}, {"mpiexec -ppn ", ""}, "mpiexec -bind-to core"},
    {"Intel MPI",
     {"mpirun -genv I_MPI_PIN_DOMAIN ", ""},
     {"mpirun -ppn ", ""},
     "mpirun -genv I_MPI_PIN_DOMAIN core"},
    {"Slurm",
     {"srun --cpus-per-task=", " --threads-per-core=1"},
     {"srun --ntasks-per-node=", ""},
     "srun --cpus-per-task=1 --threads-per-core=1"},
    {"PALS",
     {"mpiexec --cpu-bind depth --depth ", ""},
     {"mpiexec --ppn ", ""},
     "mpiexec --cpu-bind depth --depth 1"},
};

const struct advice_launcher *advice_find_launcher(const char *name)
{
    for (size_t i = 0; i < LENGTH(launchers); i++) {
        if (strcmp(launchers[i].name, name) == 0)
            return &launchers[i];
    }
    return NULL;
}

const char *advice_launch_words(struct advice_words words, unsigned number, struct arena *arena)
{
    return arena_format(arena, "%s%u%s", words.before, number, words.after);
}
