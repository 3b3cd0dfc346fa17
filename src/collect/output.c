#include "collect/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "raw/records.h"
#include "raw/result.h"

enum {
    PENDING_MAX_BYTES = 64 << 20,
    NOTES_MAX = 100,
};

int output_init(struct output *output, const char *result, const char *host, uint64_t unique,
                void (*warn)(const char *text), struct error *error)
{
    *output = (struct output){.warn = warn, .stream_count = unique};
    output->own = output_new_stream(output, clock_now_ns());
    output->path = memory_format("%s/" RAW_DATA_FOLDER "/%s" RAW_DATA_SUFFIX, result, host);
    for (char *name = output->path + strlen(result) + sizeof "/" RAW_DATA_FOLDER; *name; name++) {
        if (*name == '/')
            *name = '_';
    }
    output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (output->descriptor < 0)
        return error_set(error, "cannot create %s: %m. Choose another place with -r.",
                         output->path);
    return 0;
}

void output_deinit(struct output *output)
{
    if (output->path)
        file_close(&output->descriptor);
    free(output->path);
    buffer_deinit(&output->own.records);
    map_deinit(&output->notes);
    raw_writer_deinit(&output->writer);
    buffer_deinit(&output->pending);
    vector_deinit(&output->pending_ends);
}

struct stream output_new_stream(struct output *output, uint64_t start_ns)
{
    return (struct stream){.id = hash_number(++output->stream_count), .sealed_ns = start_ns};
}

void output_seal(struct output *output, struct stream *stream, uint64_t now_ns)
{
    if (stream->discarded)
        stream->records.size = 0;
    if (!stream->records.size)
        return;
    struct raw_chunk chunk = {stream->id, stream->sequence++, stream->sealed_ns, now_ns};
    /* A dropped chunk leaves a gap in the sequence, which readers report. */
    if (output->pending.size < PENDING_MAX_BYTES || stream == &output->own) {
        raw_add_chunk(&output->writer, &output->pending, &chunk, buffer_span(&stream->records));
        vector_push(&output->pending_ends, output->pending.size);
    }
    stream->records.size = 0;
    stream->sealed_ns = now_ns;
}

/* A chunk written in part stays pending whole, since another collector may append after the part.
 */
static void forget_written(struct output *output, size_t written_bytes)
{
    size_t whole_bytes = 0;
    size_t left = 0;
    vector_for_each (end, &output->pending_ends) {
        if (*end <= written_bytes)
            whole_bytes = *end;
        else
            output->pending_ends.items[left++] = *end - whole_bytes;
    }
    output->pending_ends.count = left;
    output->pending.size -= whole_bytes;
    memmove(output->pending.data, output->pending.data + whole_bytes, output->pending.size);
}

static const char *remedy_for(int failure)
{
    return failure == EFBIG ? "Raise `ulimit -f`" : "Free some space, or choose another with -r";
}

void output_write(struct output *output, uint64_t now_ns)
{
    output_seal(output, &output->own, now_ns);
    /* A short write gives no reason; the next one does. */
    for (int attempt = 0; attempt < 2 && output->pending.size; attempt++) {
        ssize_t written = write(output->descriptor, output->pending.data, output->pending.size);
        if (written < 0) {
            output_note(output, "Could not write %s: %m. Samples may be missing. %s.",
                        file_base_name(output->path), remedy_for(errno));
            return;
        }
        forget_written(output, (size_t)written);
        off_t end = lseek(output->descriptor, 0, SEEK_CUR);
        output->file_bytes = MAX(end, 0);
    }
}

void output_note(struct output *output, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bool added = false;
    if (output->notes.count < NOTES_MAX)
        map_add_text(&output->notes, text, &added);
    if (added) {
        raw_put_note(&output->own.records, &(struct raw_note){text});
        output->warn(text);
    }
}
