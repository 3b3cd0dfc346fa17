/* Results written by hand through the real chunk writer. Their modules have no files, so a stack
 * is told by its addresses. Times are in milliseconds. */
#pragma once

#include "finalize/finalize.h"
#include "raw/chunk.h"
#include "raw/records.h"
#include "raw/samples.h"

enum {
    RECORDING_STREAMS = 8,
    RECORDING_START_MS = 5000, /* where every collector's clock stands at first */
    /* The modules that recording_process defines. */
    APP = 1,
    OUR_RUNTIME = 2,
};

struct recording {
    char path[256];
    struct buffer records; /* put records here, then seal them */
    struct buffer file;
    VECTOR(size_t) chunk_ends;
    uint32_t sequences[RECORDING_STREAMS];
    struct raw_writer writer;
    struct store *store; /* the last one opened */
};

/* For cmocka: `*state` is a recording with an empty result. */
int recording_setup(void **state);
int recording_teardown(void **state);
#define RECORDING_TEST(test) \
    cmocka_unit_test_setup_teardown(test, recording_setup, recording_teardown)

uint64_t at_ms(uint64_t time_ms);

/* Each puts records. The collector is stream 0, and a process has the main thread 1. */
void recording_collection(struct recording *recording, const char *host, uint64_t realtime_ms,
                          int rank);
void recording_process(struct recording *recording, struct raw_process process);
void recording_stacks(struct recording *recording, uint64_t first, const struct raw_stack *stacks,
                      size_t count);
void recording_samples(struct recording *recording, struct raw_samples record,
                       const struct raw_sample *samples, size_t count);
struct raw_sample sample_at(uint64_t time_ms, uint32_t stack, uint64_t weight_ms);

#define ITEMS(type, ...) (const type[]){__VA_ARGS__}, LENGTH(((const type[]){__VA_ARGS__}))
#define STACKS(...) ITEMS(struct raw_stack, __VA_ARGS__)
#define SAMPLES(...) ITEMS(struct raw_sample, __VA_ARGS__)

/* Makes the records a chunk of `stream`. */
void recording_seal(struct recording *recording, uint64_t stream);

/* Both seal: the process's stream after its end, and stream 0 after the collection's. */
void recording_end_process(struct recording *recording, uint64_t stream,
                           struct raw_process_end end);
void recording_end_collection(struct recording *recording, uint64_t time_ms);

void recording_write(struct recording *recording, const char *host, struct span bytes);

/* Writes the chunks as this host's file, and starts another. */
void recording_save(struct recording *recording, const char *host);

/* Fails the test if the result does not open. */
const struct store *recording_open(struct recording *recording, bool force);

/* The CPU time of each stack in the order stored, as "10>20=4 [Other]=8". Addresses are
 * hexadecimal, and overhead has a "!". Valid until the next call. */
const char *times_of(const struct store *store, enum store_detail detail);
uint64_t total_ns(const struct store *store, enum store_detail detail);
bool has_note(const struct store *store, const char *words);
