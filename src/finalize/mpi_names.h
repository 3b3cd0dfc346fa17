/* Tells MPI's libraries and calls by their names, in every binding. */
#pragma once

#include <stdbool.h>

enum {
    MPI_NAMES_MAX_BYTES = 64
};

/* `name` is a file's base name. The libraries of the language bindings count too. */
bool mpi_names_is_library(const char *name);

/* If `symbol`, found in such a library, is an entry point, sets `call` to its name in the standard:
 * PMPI_Send, MPI_Send_c, mpi_send_f08ts_ and ompi_send_f are all MPI_Send. */
bool mpi_names_call(const char *symbol, char call[MPI_NAMES_MAX_BYTES]);

/* Whether the call starts or ends MPI, so that its time is overhead and not communication. */
bool mpi_names_is_setup(const char *call);
