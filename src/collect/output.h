/* Appends streams to this node's raw file. What a full disk refuses is kept, and offered again. */
#pragma once

#include "base/map.h"
#include "raw/chunk.h"

/* Records on their way into one stream. */
struct stream {
    uint64_t id;
    uint32_t sequence;
    uint64_t sealed_ns; /* where the last chunk's time range ended */
    struct buffer records;
    bool discarded; /* none of it is written */
};

struct output {
    char *path;
    int descriptor;
    uint64_t file_bytes; /* as of the last write, with what other collectors added */
    void (*warn)(const char *text);

    struct stream own; /* the collector's */
    uint64_t stream_count;
    struct map notes;

    struct raw_writer writer;
    struct buffer pending;
    VECTOR(size_t) pending_ends; /* of each chunk */
};

int output_init(struct output *output, const char *result, const char *host, uint64_t unique,
                void (*warn)(const char *text), struct error *error);
void output_deinit(struct output *output);

struct stream output_new_stream(struct output *output, uint64_t start_ns);

/* Makes a chunk of the stream's records, if it has any. */
void output_seal(struct output *output, struct stream *stream, uint64_t now_ns);

/* Seals the collector's own stream, and writes all chunks. */
void output_write(struct output *output, uint64_t now_ns);

/* Tells the user now, and the result's readers later. The same sentence is said once. */
void output_note(struct output *output, const char *format, ...) PRINTF_LIKE(2, 3);
