#include "finalize/mpi_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Not every libmpi_: a program may have a libmpi_solver of its own. */
bool mpi_names_is_library(const char *name)
{
    static const char *const prefixes[] = {
        "libmpi.",    "libmpi_abi",   "libmpi_mpifh",  "libmpi_usempi",
        "libmpi_cxx", "libmpi_ilp64", "libmpi_mt",     "libmpi_cray",
        "libmpi_gnu", "libmpi_intel", "libmpi_nvidia", "libmpi_ibm",
        "libmpich",   "libmpifort",   "libmpicxx",     "libfmpich",
    };
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (text_starts_with(name, prefixes[i]))
            return true;
    }
    return false;
}

/* What follows the binding's prefix, or NULL. MPIR_ and most of ompi_ are the libraries' insides.
 */
static const char *stem_of(const char *symbol)
{
    static const char *const prefixes[] = {"mpi_", "pmpi_", "pmpir_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (strncasecmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return symbol + strlen(prefixes[i]);
    }
    bool is_fortran = text_starts_with(symbol, "ompi_") && text_ends_with(symbol, "_f");
    return is_fortran ? symbol + strlen("ompi_") : NULL;
}

bool mpi_names_call(const char *symbol, char call[MPI_NAMES_MAX_BYTES])
{
    /* In the order in which they come off. */
    static const char *const suffixes[] = {"_",    "_",    "_large", "_f08ts",
                                           "_f08", "_fts", "_f",     "_c"};
    const char *stem = stem_of(symbol);
    if (!stem || !isalpha((uint8_t)*stem) || strlen(stem) + sizeof "MPI_" > MPI_NAMES_MAX_BYTES)
        return false;
    char *first = stpcpy(call, "MPI_");
    char *end = first;
    /* A dot starts a compiler's suffix, such as .cold. */
    for (; *stem && *stem != '.'; stem++)
        *end++ = (char)tolower((uint8_t)*stem);
    *end = '\0';
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        if (text_ends_with(first, suffixes[i])) {
            end -= strlen(suffixes[i]);
            *end = '\0';
        }
    }
    *first = (char)toupper((uint8_t)*first);
    return true;
}

bool mpi_names_is_setup(const char *call)
{
    static const char *const calls[] = {"MPI_Init",  "MPI_Init_thread",  "MPI_Finalize",
                                        "MPI_Abort", "MPI_Session_init", "MPI_Session_finalize"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        if (strcmp(call, calls[i]) == 0)
            return true;
    }
    return false;
}
