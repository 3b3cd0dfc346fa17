/* A process's place in a parallel job, as its launcher's variables tell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct machine_rank {
    int32_t rank;         /* -1 outside a job */
    uint32_t count;       /* 0 outside a job, and if the launcher does not tell */
    const char *launcher; /* "Open MPI", "Intel MPI", "MPICH", "PALS" or "Slurm"; else "" */
};

/* `environment` is a list such as `environ`. */
struct machine_rank machine_find_rank(char *const *environment);

/* A number that all ranks of this process's job get alike, and another job, or another start of
 * this one, most likely does not. Never 0 in a job. */
uint64_t machine_job_key(void);
