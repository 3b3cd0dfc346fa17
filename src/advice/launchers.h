/* What to tell each launcher, to place ranks. */
#pragma once

#include "base/arena.h"

struct advice_words {
    const char *before, *after; /* a number goes between */
};

struct advice_launcher {
    const char *name; /* as store_run has it */
    /* Each can follow "Start the job with". */
    struct advice_words cores_per_rank, ranks_per_node;
    const char *core_for_each_rank;
};

/* NULL for a program that no known launcher started. */
const struct advice_launcher *advice_find_launcher(const char *name);

const char *advice_launch_words(struct advice_words words, unsigned number, struct arena *arena);
