/* Derives result.db from a result's raw data, by way of its symbols folder. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "store/store.h"

struct finalize_options {
    /* These add to what was given at collection time. */
    struct texts search_dirs, source_search_dirs;
    bool no_source;
    /* Open descriptors of the modules' files, held since they were loaded. They serve when a
     * file was deleted or replaced during the run. */
    VECTOR(int) module_descriptors;
    const char *only_host; /* whose symbols finalize_secure_symbols saves; NULL for all */
    bool force; /* look for missing symbols and sources again, even if the database is current */
};

/* Saves what reports will need from binaries and sources, and no more. */
int finalize_secure_symbols(const char *result, const struct finalize_options *options,
                            struct error *error);

/* Opens the result's database, deriving it first if it is missing, damaged, of another schema or
 * older than the raw data. For a result that cannot be written, that happens in a cache folder. */
struct store *finalize_open(const char *result, const struct finalize_options *options,
                            struct error *error);
