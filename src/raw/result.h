/* The result directory. Its manifest makes a folder a result; all else is in the files below. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define RAW_MANIFEST_FILE "manifest"
#define RAW_DATA_FOLDER "raw" /* one HOST.raw for each node */
#define RAW_DATA_SUFFIX ".raw"
#define RAW_SYMBOLS_FOLDER "symbols"
#define RAW_JOB_FOLDER "job"         /* where the collectors of a job meet */
#define RAW_SHARING_FOLDER "sharing" /* where the ranks that finalize meet */
#define RAW_DATABASE_FILE "result.db"

struct raw_manifest {
    char analysis[64];
    char sonde_version[32];
    unsigned long long created_ns; /* CLOCK_REALTIME: tells which result is the newest */
    uint64_t job_key;              /* 0 unless the collectors of a job made it */
};

/* Writes this version's manifest for a collection that starts now. Fails with errno set. */
int raw_manifest_write(const char *result, const char *analysis, uint64_t job_key);

/* Fails if `result` is no result, or is in a newer format, naming the version that wrote it. */
int raw_manifest_read(const char *result, struct raw_manifest *manifest, struct error *error);
