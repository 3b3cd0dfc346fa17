/* What /proc says about mappings. It asks about the calling thread, since the main one may have
 * ended. Safe in a signal handler. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct unwind_mapping {
    uint64_t start, end;
    uint64_t header; /* where the beginning of the same file is mapped; 0 if it is not */
    uint64_t inode;
    bool executable;
};

/* Describes the mapping around an address, with its file's path unless `path` is NULL. Needs a free
 * descriptor for the time of the call. */
bool unwind_maps_find(uint64_t address, struct unwind_mapping *mapping, char *path);

/* The path of the file mapped at exactly this range. Needs no descriptor. */
bool unwind_maps_path(uint64_t start, uint64_t end, char path[PATH_MAX]);
