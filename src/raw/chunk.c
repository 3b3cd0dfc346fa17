#include "raw/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/hash.h"

static const uint8_t magic[] = {0x89, 'S', 'N', 'D'};

enum {
    HEADER_BYTES = 56,
    HEADER_CHECK_BYTES = 4,
    COMPRESSION_LEVEL = 3,
    /* A large chunk comes from a busy trace, whose ranks pay for the time that it takes. */
    LARGE_BYTES = 128 << 10,
    LARGE_COMPRESSION_LEVEL = 1,
    SEARCH_BYTES = 64 * 1024,
};

static uint32_t header_check(const uint8_t *header)
{
    return (uint32_t)hash_bytes(header, HEADER_BYTES - HEADER_CHECK_BYTES, 0);
}

void raw_writer_deinit(struct raw_writer *writer)
{
    ZSTD_freeCCtx(writer->context);
    writer->context = NULL;
}

void raw_add_chunk(struct raw_writer *writer, struct buffer *out, const struct raw_chunk *chunk,
                   struct span records)
{
    size_t bound = ZSTD_compressBound(records.size);
    uint8_t *header = buffer_room(out, HEADER_BYTES + bound);
    uint8_t *stored = header + HEADER_BYTES;
    if (!writer->context)
        writer->context = ZSTD_createCCtx();
    int level = records.size < LARGE_BYTES ? COMPRESSION_LEVEL : LARGE_COMPRESSION_LEVEL;
    size_t stored_bytes = writer->context ? ZSTD_compressCCtx(writer->context, stored, bound,
                                                              records.data, records.size, level)
                                          : 0;
    if (ZSTD_isError(stored_bytes))
        stored_bytes = 0; /* out of memory: a reader will count the chunk as damaged */

    buffer_add(out, magic, sizeof magic);
    buffer_add_fixed(out, RAW_FORMAT_VERSION, 4);
    buffer_add_fixed(out, chunk->stream, 8);
    buffer_add_fixed(out, chunk->first_ns, 8);
    buffer_add_fixed(out, chunk->last_ns, 8);
    buffer_add_fixed(out, chunk->sequence, 4);
    buffer_add_fixed(out, records.size, 4);
    buffer_add_fixed(out, stored_bytes, 4);
    buffer_add_fixed(out, hash_bytes(stored, stored_bytes, 0), 8);
    buffer_add_fixed(out, header_check(header), HEADER_CHECK_BYTES);
    out->size += stored_bytes;
}

int raw_reader_init(struct raw_reader *reader, const char *path, struct error *error)
{
    *reader = (struct raw_reader){.path = path};
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) < 0) {
        file_close(&reader->descriptor);
        return error_set(error, "cannot read %s: %m.", path);
    }
    reader->size_bytes = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return 0;
}

void raw_reader_deinit(struct raw_reader *reader)
{
    file_close(&reader->descriptor);
    ZSTD_freeDCtx(reader->context);
    reader->context = NULL;
    buffer_deinit(&reader->stored);
}

/* Fills `reader->stored`, with fewer bytes at the end of the file. */
static int fetch(struct raw_reader *reader, uint64_t offset, size_t size)
{
    struct buffer *stored = &reader->stored;
    size = MIN(size, reader->size_bytes - MIN(offset, reader->size_bytes));
    for (stored->size = 0; stored->size < size;) {
        size_t wanted = size - stored->size;
        ssize_t got = TEMP_FAILURE_RETRY(pread(reader->descriptor, buffer_room(stored, wanted),
                                               wanted, (off_t)(offset + stored->size)));
        if (got <= 0)
            return (int)got;
        stored->size += (size_t)got;
    }
    return 0;
}

static bool holds_contents(const struct raw_reader *reader, const struct raw_chunk *chunk)
{
    return reader->stored.size == chunk->stored_bytes &&
           hash_bytes(reader->stored.data, reader->stored.size, 0) == chunk->checksum;
}

/* The format version of the header, or 0 if it is not one. */
static uint64_t parse_header(struct span bytes, struct raw_chunk *chunk)
{
    struct cursor header = cursor_over(bytes);
    if (!span_equal(cursor_take(&header, sizeof magic), (struct span){magic, sizeof magic}))
        return 0;
    uint64_t version = cursor_fixed(&header, 4);
    chunk->stream = cursor_fixed(&header, 8);
    chunk->first_ns = cursor_fixed(&header, 8);
    chunk->last_ns = cursor_fixed(&header, 8);
    chunk->sequence = (uint32_t)cursor_fixed(&header, 4);
    chunk->plain_bytes = (uint32_t)cursor_fixed(&header, 4);
    chunk->stored_bytes = (uint32_t)cursor_fixed(&header, 4);
    chunk->checksum = cursor_fixed(&header, 8);
    uint64_t check = cursor_fixed(&header, HEADER_CHECK_BYTES);
    return !header.failed && check == header_check(bytes.data) ? version : 0;
}

/* 1 if a sound chunk starts at the reader's position, else 0. */
static int try_chunk(struct raw_reader *reader, struct raw_chunk *chunk, struct error *error)
{
    if (fetch(reader, reader->position, HEADER_BYTES) < 0)
        return error_set(error, "cannot read %s: %m.", reader->path);
    uint64_t version = parse_header(buffer_span(&reader->stored), chunk);
    if (version > RAW_FORMAT_VERSION)
        return error_set(error,
                         "cannot read %s: it is in format %u, and sonde " SONDE_VERSION
                         " reads up to format %d. Use a newer sonde.",
                         reader->path, (unsigned)version, RAW_FORMAT_VERSION);
    if (!version || chunk->plain_bytes > RAW_CHUNK_MAX_BYTES)
        return 0;
    chunk->offset = reader->position + HEADER_BYTES;
    if (fetch(reader, chunk->offset, chunk->stored_bytes) < 0)
        return error_set(error, "cannot read %s: %m.", reader->path);
    return holds_contents(reader, chunk);
}

/* Moves on to the next place where a chunk might start. */
static int skip_damage(struct raw_reader *reader, struct error *error)
{
    if (fetch(reader, ++reader->position, SEARCH_BYTES) < 0)
        return error_set(error, "cannot read %s: %m.", reader->path);
    const struct buffer *window = &reader->stored;
    const uint8_t *found = memmem(window->data, window->size, magic, sizeof magic);
    if (found)
        reader->position += (uint64_t)(found - window->data);
    else if (window->size == SEARCH_BYTES)
        reader->position += SEARCH_BYTES - sizeof magic;
    else
        reader->position = reader->size_bytes;
    return 0;
}

int raw_reader_next(struct raw_reader *reader, struct raw_chunk *chunk, struct error *error)
{
    uint64_t start = reader->position;
    while (reader->position < reader->size_bytes) {
        int found = try_chunk(reader, chunk, error);
        if (found > 0) {
            reader->damaged_bytes += reader->position - start;
            reader->position = chunk->offset + chunk->stored_bytes;
            return 1;
        }
        if (found < 0 || skip_damage(reader, error) < 0)
            return -1;
    }
    reader->cut_bytes += reader->position - start;
    return 0;
}

bool raw_reader_load(struct raw_reader *reader, const struct raw_chunk *chunk,
                     struct buffer *records)
{
    records->size = 0;
    if (!reader->context)
        reader->context = ZSTD_createDCtx();
    if (!reader->context || fetch(reader, chunk->offset, chunk->stored_bytes) < 0 ||
        !holds_contents(reader, chunk))
        return false;
    size_t size = ZSTD_decompressDCtx(reader->context, buffer_room(records, chunk->plain_bytes),
                                      chunk->plain_bytes, reader->stored.data, reader->stored.size);
    if (size != chunk->plain_bytes)
        return false;
    records->size = size;
    return true;
}

int raw_content_id(int descriptor, uint8_t id[RAW_CONTENT_ID_BYTES])
{
    struct raw_reader reader = {.descriptor = descriptor, .size_bytes = UINT64_MAX};
    uint64_t size_and_hash[2] = {0};
    int status;
    while ((status = fetch(&reader, size_and_hash[0], SEARCH_BYTES)) == 0 && reader.stored.size) {
        size_and_hash[0] += reader.stored.size;
        size_and_hash[1] = hash_bytes(reader.stored.data, reader.stored.size, size_and_hash[1]);
    }
    buffer_deinit(&reader.stored);
    memcpy(id, size_and_hash, RAW_CONTENT_ID_BYTES);
    return status;
}
