/* Finds the definition that a call would have reached without the probe. */
#pragma once

#include "runtime/probes/mpi/call.h"

/* NULL if no loaded library defines the name, or memory has run out. */
const struct mpi_binding *mpi_bind(struct mpi_entry *entry, const void *caller);

static inline const struct mpi_binding *mpi_binding(struct mpi_entry *entry, const void *caller)
{
    for (const struct mpi_binding *known = entry->bindings; known; known = known->next) {
        if (__builtin_expect((uintptr_t)caller - known->callers_start < known->callers_size, 1))
            return known;
    }
    return mpi_bind(entry, caller);
}
