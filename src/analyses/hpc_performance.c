#include "analyses/analysis.h"

static const char *const probes[] = {
    /* MPI */

    /* OpenMP */

    NULL,
};

const struct analysis analysis_hpc_performance = {
    .name = "hpc-performance",
    .suffix = "hpc",
    .help = "How well a job uses its ranks, threads and cores, and what to change",
    .probes = probes,
};
