/* Finds the definition that a call would have reached without the probe. */
#pragma once

#include "runtime/probes/mpi/call.h"

/* Where one exported name leads, for callers between two addresses. It never changes. */
struct mpi_binding {
    uintptr_t callers_start, callers_size;
    void *function;
    mpi_shape *shape; /* the signature's, unless the library's ABI is unknown */
    struct mpi_binding *_Atomic next;
};

/* One exported name. */
struct mpi_entry {
    struct mpi_binding *_Atomic bindings;
    const struct mpi_signature *signature;
    bool profiling_name, large_counts; /* whether it starts with P, and ends with _c */
};

/* NULL until mpi_bind has served this caller. */
static inline const struct mpi_binding *mpi_binding(const struct mpi_entry *entry,
                                                    const void *caller)
{
    const struct mpi_binding *binding = entry->bindings;
    while (binding && (uintptr_t)caller - binding->callers_start >= binding->callers_size)
        binding = binding->next;
    return binding;
}

/* NULL if no loaded library defines the name, or memory has run out. */
const struct mpi_binding *mpi_bind(struct mpi_entry *entry, const void *caller);
