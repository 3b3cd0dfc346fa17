/* A raw file is a sequence of chunks, each a checksummed header and a zstd frame of whole records
 * of one stream. Several writers on one node may append to one file. A reader accepts a cut tail,
 * and finds the next chunk after a damaged one. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
    /* Of raw/ and symbols/. Raise it only for a change that older readers would misread. */
    RAW_FORMAT_VERSION = 1,
    RAW_CHUNK_MAX_BYTES = 256 << 20, /* before compression */
};

struct raw_chunk {
    uint64_t stream;
    uint32_t sequence; /* from 0 within the stream, so that a gap shows a lost chunk */
    uint64_t first_ns, last_ns;

    /* Set by the reader. */
    uint64_t offset; /* of the compressed contents */
    uint32_t stored_bytes, plain_bytes;
    uint64_t checksum;
};

/* Holds the compressor's memory between chunks. A zeroed one is ready. */
struct raw_writer {
    struct ZSTD_CCtx_s *context;
};

void raw_writer_deinit(struct raw_writer *writer);

/* Appends a whole chunk to `out`. Write `out` in one call, so that appends never interleave. */
void raw_add_chunk(struct raw_writer *writer, struct buffer *out, const struct raw_chunk *chunk,
                   struct span records);

struct raw_reader {
    const char *path; /* borrowed */
    int descriptor;
    uint64_t size_bytes; /* when it was opened; later appends are not read */
    uint64_t position;
    uint64_t damaged_bytes; /* passed over between sound chunks */
    uint64_t cut_bytes;     /* left after the last sound chunk */
    struct ZSTD_DCtx_s *context;
    struct buffer stored;
};

int raw_reader_init(struct raw_reader *reader, const char *path, struct error *error);
void raw_reader_deinit(struct raw_reader *reader);

/* Finds the next sound chunk: 1, or 0 at the end. Fails if the file cannot be read, or was written
 * in a newer format. */
int raw_reader_next(struct raw_reader *reader, struct raw_chunk *chunk, struct error *error);

/* Replaces `records` with the contents of any chunk that raw_reader_next gave for this file. */
bool raw_reader_load(struct raw_reader *reader, const struct raw_chunk *chunk,
                     struct buffer *records);

/* Identifies a module that has no build id by the contents of its file. -1 sets errno. */
enum {
    RAW_CONTENT_ID_BYTES = 16
};
int raw_content_id(int descriptor, uint8_t id[RAW_CONTENT_ID_BYTES]);
