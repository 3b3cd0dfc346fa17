/* A result's raw files, seen as streams of sound chunks. Streams interleave in a file; this index
 * lets each be read by itself, so that only one is in memory at a time. */
#pragma once

#include "base/arena.h"
#include "raw/chunk.h"

struct input_file {
    const char *path;
    const char *host; /* by the file's name */
    uint64_t size_bytes;

    /* Set by input_index. */
    uint64_t damaged_bytes, cut_bytes;
    uint64_t first_ns; /* the earliest time of any chunk, or 0 */
};

struct input_stream {
    uint64_t id; /* unique within its file */
    uint32_t file;
    size_t first_chunk, chunk_count; /* in the order written, without repeats */
    uint64_t offset;                 /* of its first chunk */
    uint64_t missing_chunks;         /* by the gaps in their sequence numbers */
    uint64_t first_ns, last_ns;      /* 0 if no chunk tells */
};

struct input {
    VECTOR(struct input_file) files;     /* in order of name */
    VECTOR(struct input_stream) streams; /* file by file, in the order begun */
    VECTOR(struct raw_chunk) chunks;
    struct arena texts;

    struct raw_reader reader; /* of the file last read; open if it has a path */
    const struct raw_chunk *loaded;
    struct buffer records;
};

/* Lists the files, and opens none. A result may have none. Call input_deinit even on failure. */
int input_init(struct input *input, const char *result, struct error *error);
void input_deinit(struct input *input);

/* Forgets the files of other hosts, if this one has a file. Before input_index. */
void input_keep_host(struct input *input, const char *host);

/* Raw files only grow, so their names and sizes tell their state, wherever they are copied. */
uint64_t input_fingerprint(const struct input *input);

/* Finds the streams. Fails if a file cannot be read or is in a newer format. */
int input_index(struct input *input, struct error *error);

/* Sets `records` to the contents of a stream's chunk, valid until the next call. */
bool input_load(struct input *input, const struct input_stream *stream, size_t index,
                struct span *records);
