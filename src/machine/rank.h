/* This process's place in an MPI job, as its launcher's variables tell. */
#pragma once

#include <stdint.h>

struct machine_rank {
    int32_t rank;   /* -1 outside a job */
    uint32_t count; /* 0 outside a job */
};

struct machine_rank machine_find_rank(void);
