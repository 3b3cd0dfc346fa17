#include "finalize/import.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "raw/result.h"

#define FAMILY(name) &import_##name##_family,
static const struct import_family *const families[] = {IMPORT_FAMILIES(FAMILY)};

enum {
    /* More than a collector writes. It bounds what unpacking one record can allocate. */
    RECORD_MAX_BYTES = 32 << 20,
    COMMAND_MAX_BYTES = 64 << 10,
    NOTE_MAX_BYTES = 2048,
    NOTES_MAX = 50,
};

static void add_texts(struct texts *texts, const struct texts *more)
{
    vector_for_each (text, more)
        vector_push(texts, *text);
}

void import_init(struct import *import, struct input *input, const struct finalize_options *options,
                 struct store_writer *writer)
{
    *import = (struct import){input, writer, .store.run.exit_code = -1, .options = *options};
    import->options.search_dirs = import->options.source_search_dirs = (struct texts){0};
    add_texts(&import->options.search_dirs, &options->search_dirs);
    add_texts(&import->options.source_search_dirs, &options->source_search_dirs);
    for (size_t i = 0; i < LENGTH(families); i++)
        import->states[i] = arena_alloc(&import->texts, 1, families[i]->run_state_bytes);
}

void import_deinit(struct import *import)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->deinit_run)
            families[i]->deinit_run(import->states[i]);
    paths_deinit(&import->paths);
    if (import->symbols)
        symbols_close(import->symbols);
    vector_deinit(&import->options.search_dirs);
    vector_deinit(&import->options.source_search_dirs);
    store_arrays_deinit(&import->store);
    map_deinit(&import->notes);
    arena_deinit(&import->texts);
}

void import_note(struct import *import, const char *format, ...)
{
    char text[NOTE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    bool added = false;
    if (import->notes.count < NOTES_MAX)
        map_add_text(&import->notes, text, &added);
    if (!added)
        return;
    vector_push(&import->store.notes, arena_text(&import->texts, text));
    if (import->notes.count == NOTES_MAX)
        vector_push(&import->store.notes, "Any further notes were left out.");
}

const char *import_command(struct import *import, struct span words)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct cursor cursor =
        cursor_over((struct span){words.data, MIN(words.size, COMMAND_MAX_BYTES)});
    while (cursor.left) {
        const char *word = cursor_text(&cursor);
        buffer_add_text(&text, text.size ? " " : "");
        if (cursor.failed)
            buffer_add_text(&text, "...");
        else
            text_add_shell_word(&text, word);
    }
    return arena_text(&import->texts, buffer_text(&text));
}

static bool is_known(uint64_t type)
{
#define IS_TYPE(number, NAME, name) || type == (number)
    return false RAW_RECORDS(IS_TYPE);
}

static bool is_read_in(enum import_pass pass, uint64_t type)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        for (const struct import_handler *handler = families[i]->handlers; handler->read; handler++)
            if (handler->type == type && handler->pass == pass)
                return true;
    return false;
}

static bool read_record(struct import_stream *stream, enum import_pass pass, uint64_t type,
                        struct span body)
{
    bool sound = true;
    for (size_t i = 0; i < LENGTH(families); i++)
        for (const struct import_handler *handler = families[i]->handlers; handler->read; handler++)
            if (handler->type == type && handler->pass == pass)
                sound = body.size <= RECORD_MAX_BYTES && handler->read(stream, body) && sound;
    return sound;
}

static void count_loss(struct import_stream *stream, uint64_t *counter, uint64_t count)
{
    *counter += count;
    stream->lacks_records |= count > 0;
}

/* A fault is counted in the first pass that meets it. */
static void read_chunk(struct import_stream *stream, enum import_pass pass, size_t index)
{
    struct import *import = stream->import;
    bool first_pass = pass != IMPORT_MEASURE;
    struct span contents;
    if (!input_load(import->input, stream->input, index, &contents)) {
        count_loss(stream, &import->missing_chunks, first_pass);
        return;
    }
    struct cursor records = cursor_over(contents);
    uint64_t type;
    struct span body;
    while (raw_next_record(&records, &type, &body)) {
        if (!is_known(type))
            import->unknown_records += first_pass;
        else if (!read_record(stream, pass, type, body))
            count_loss(stream, &import->malformed_records,
                       first_pass || !is_read_in(IMPORT_SURVEY, type));
    }
    count_loss(stream, &import->malformed_records, first_pass && records.failed);
}

static void read_stream(struct import *import, const struct input_stream *input,
                        enum import_pass first, enum import_pass last)
{
    struct import_stream stream = {import, input};
    count_loss(&stream, &import->missing_chunks, input->missing_chunks);
    for (size_t i = 0; i < LENGTH(families); i++)
        stream.states[i] = memory_alloc(1, MAX(families[i]->stream_state_bytes, 1));

    for (enum import_pass pass = first; pass <= last; pass++) {
        for (size_t i = 0; i < LENGTH(families); i++)
            if (families[i]->begin_pass[pass])
                families[i]->begin_pass[pass](&stream);
        for (size_t i = 0; i < input->chunk_count; i++) {
            read_chunk(&stream, pass, i);
            import_progress(import, pass == IMPORT_COLLECTORS ? "finding ranks" : "reading ranks",
                            (size_t)(input - import->input->streams.items),
                            import->input->streams.count);
        }
        for (size_t i = 0; i < LENGTH(families); i++)
            if (families[i]->end_pass[pass])
                families[i]->end_pass[pass](&stream);
    }

    for (size_t i = 0; i < LENGTH(families); i++) {
        if (families[i]->deinit_stream)
            families[i]->deinit_stream(stream.states[i]);
        free(stream.states[i]);
    }
}

enum stream_kind {
    OF_UNKNOWN,
    OF_COLLECTOR,
    OF_PROCESS,
};

/* By the first record that tells, since the one that opens the stream may be lost. */
static enum stream_kind kind_of(struct input *input, const struct input_stream *stream)
{
    for (size_t i = 0; i < stream->chunk_count; i++) {
        struct span contents = {0};
        input_load(input, stream, i, &contents);
        struct cursor records = cursor_over(contents);
        uint64_t type;
        struct span body;
        while (raw_next_record(&records, &type, &body)) {
            bool of_collector = is_read_in(IMPORT_COLLECTORS, type);
            if (of_collector != is_read_in(IMPORT_SURVEY, type))
                return of_collector ? OF_COLLECTOR : OF_PROCESS;
        }
    }
    return OF_UNKNOWN;
}

/* Counts what a stream holds that nothing here can use. */
static void pass_over(struct import *import, const struct input_stream *input)
{
    struct import_stream stream = {import, input};
    import->missing_chunks += input->missing_chunks;
    for (size_t i = 0; i < input->chunk_count; i++)
        read_chunk(&stream, IMPORT_COLLECTORS, i);
}

static void note_files(struct import *import)
{
    const struct input_file *first = NULL;
    uint64_t count = 0;
    uint64_t bytes = 0;
    vector_for_each (file, &import->input->files) {
        if (file->size_bytes && !file->damaged_bytes && !file->cut_bytes)
            continue;
        first = first ? first : file;
        count++;
        bytes += file->damaged_bytes + file->cut_bytes;
    }
    if (!first)
        return;
    const char *state = "cut short";
    if (first->damaged_bytes || !first->size_bytes)
        state = first->size_bytes ? "damaged" : "empty";
    const char *others =
        arena_format(&import->texts, ", and %" PRIu64 " more files are not whole", count - 1);
    import_note(import,
                RAW_DATA_FOLDER "/%s is %s%s: %" PRIu64 " bytes were passed over, and reports show "
                                "what is sound. If the result was copied, copy it again.",
                file_base_name(first->path), state, count > 1 ? others : "", bytes);
    import->store.run.lost_record_count += !import->missing_chunks && bytes ? count : 0;
}

static void note_damage(struct import *import)
{
    note_files(import);
    if (import->missing_chunks || import->malformed_records)
        import_note(import,
                    "The raw data is damaged (missing chunks: %" PRIu64
                    ", malformed records: %" PRIu64
                    "), so times may be too low, or lie under [Lost stack] and [Unsampled].",
                    import->missing_chunks, import->malformed_records);
    /* A chunk held one record at least. */
    import->store.run.lost_record_count += import->missing_chunks + import->malformed_records;
    if (import->unknown_records)
        import_note(import,
                    "Records that sonde " SONDE_VERSION " does not know were passed over: %" PRIu64
                    ". A newer sonde may show more.",
                    import->unknown_records);
}

int import_run(struct import *import, const char *result, struct error *error)
{
    struct input *input = import->input;
    import_progress(import, "checking the raw data", 0, 1);
    if (!input->streams.count && input_index(input, error) < 0)
        return -1;

    AUTO_FREE enum stream_kind *kinds = memory_alloc(input->streams.count + 1, sizeof *kinds);
    for (size_t i = 0; i < input->streams.count; i++) {
        kinds[i] = kind_of(input, &input->streams.items[i]);
        if (kinds[i] == OF_COLLECTOR)
            read_stream(import, &input->streams.items[i], IMPORT_COLLECTORS, IMPORT_COLLECTORS);
        else if (kinds[i] == OF_UNKNOWN)
            pass_over(import, &input->streams.items[i]);
    }
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->end_collectors)
            families[i]->end_collectors(import);

    import->symbols = symbols_open(result, &import->options, error);
    if (!import->symbols)
        return -1;
    paths_init(&import->paths, &import->store, &import->texts, import->symbols);
    for (size_t i = 0; i <= input->streams.count; i++) {
        if (import->at_stream && !import->at_stream(import->at_stream_context, import, i))
            return -1;
        if (kinds[i] == OF_PROCESS)
            read_stream(import, &input->streams.items[i], IMPORT_SURVEY, IMPORT_MEASURE);
    }
    import_progress(import, "naming code", 0, 1);
    paths_name(&import->paths, import->writer);
    paths_fold_mpi(&import->paths);

    note_damage(import);
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->end_run)
            families[i]->end_run(import);
    vector_for_each (note, symbols_notes(import->symbols))
        import_note(import, "%s", *note);
    return 0;
}
