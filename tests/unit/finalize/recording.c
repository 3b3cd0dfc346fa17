#include "recording.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "raw/result.h"
#include "unit.h"

int recording_setup(void **state)
{
    struct recording *recording = *state = memory_alloc(1, sizeof *recording);
    strcpy(recording->path, "/tmp/sonde-test-XXXXXX");
    if (!mkdtemp(recording->path) || raw_manifest_write(recording->path, "hotspots", 0) < 0)
        return -1;
    AUTO_FREE char *folder = memory_format("%s/" RAW_DATA_FOLDER, recording->path);
    return mkdir(folder, 0777);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int recording_teardown(void **state)
{
    struct recording *recording = *state;
    int status = nftw(recording->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    store_close(recording->store);
    buffer_deinit(&recording->records);
    buffer_deinit(&recording->file);
    vector_deinit(&recording->chunk_ends);
    raw_writer_deinit(&recording->writer);
    free(recording);
    return status;
}

uint64_t at_ms(uint64_t time_ms)
{
    return (RECORDING_START_MS + time_ms) * NS_PER_MS;
}

void recording_collection(struct recording *recording, const char *host, uint64_t realtime_ms,
                          int rank)
{
    static const char command[] = "/gone/app\0two words";
    raw_put_collection(&recording->records, &(struct raw_collection){
                                                .analysis = "hotspots",
                                                .command = {(const void *)command, sizeof command},
                                                .host = host,
                                                .clock_domain = host,
                                                .start_ns = at_ms(0),
                                                .start_realtime_ns = realtime_ms * NS_PER_MS,
                                                .rank = rank,
                                            });
    recording_seal(recording, 0);
}

void recording_process(struct recording *recording, struct raw_process process)
{
    struct buffer *records = &recording->records;
    process.executable = "/gone/app";
    process.time_ns = process.time_ns ? process.time_ns : at_ms(0);
    process.rank = -1;
    raw_put_process(records, &process);
    raw_put_module(records, &(struct raw_module){APP, .path = "/gone/app"});
    raw_put_module(records, &(struct raw_module){OUR_RUNTIME, .path = "/gone/libsonde-core.so"});
    raw_put_thread(records, &(struct raw_thread){1, process.pid, process.time_ns});
}

void recording_stacks(struct recording *recording, uint64_t first, const struct raw_stack *stacks,
                      size_t count)
{
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    raw_pack_stacks(&packed, first, &(struct raw_stack_list){(struct raw_stack *)stacks, count});
    raw_put_stacks(&recording->records, &(struct raw_stacks){first, buffer_span(&packed)});
}

void recording_samples(struct recording *recording, struct raw_samples record,
                       const struct raw_sample *samples, size_t count)
{
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    raw_pack_samples(&packed, &(struct raw_sample_list){(struct raw_sample *)samples, count});
    record.packed = buffer_span(&packed);
    raw_put_samples(&recording->records, &record);
}

struct raw_sample sample_at(uint64_t time_ms, uint32_t stack, uint64_t weight_ms)
{
    return (struct raw_sample){at_ms(time_ms), weight_ms * NS_PER_MS, stack, 1};
}

void recording_seal(struct recording *recording, uint64_t stream)
{
    struct raw_chunk chunk = {stream, recording->sequences[stream]++, at_ms(0), at_ms(0)};
    raw_add_chunk(&recording->writer, &recording->file, &chunk, buffer_span(&recording->records));
    vector_push(&recording->chunk_ends, recording->file.size);
    recording->records.size = 0;
}

void recording_end_process(struct recording *recording, uint64_t stream, struct raw_process_end end)
{
    raw_put_process_end(&recording->records, &end);
    recording_seal(recording, stream);
}

void recording_end_collection(struct recording *recording, uint64_t time_ms)
{
    raw_put_collection_end(&recording->records, &(struct raw_collection_end){at_ms(time_ms)});
    recording_seal(recording, 0);
}

void recording_write(struct recording *recording, const char *host, struct span bytes)
{
    AUTO_FREE char *path =
        memory_format("%s/" RAW_DATA_FOLDER "/%s" RAW_DATA_SUFFIX, recording->path, host);
    remove(path); /* replacing a file makes some file systems write it to the disk at once */
    assert_int_equal(file_replace(path, bytes), 0);
}

void recording_save(struct recording *recording, const char *host)
{
    recording_write(recording, host, buffer_span(&recording->file));
    recording->file.size = recording->chunk_ends.count = 0;
    memset(recording->sequences, 0, sizeof recording->sequences);
}

const struct store *recording_open(struct recording *recording, bool force)
{
    store_close(recording->store);
    if (force) {
        AUTO_FREE char *path = memory_format("%s/" RAW_DATABASE_FILE, recording->path);
        remove(path);
    }
    struct error error = {0};
    recording->store =
        finalize_open(recording->path, &(struct finalize_options){.force = force}, &error);
    assert_string_equal(error.text, "");
    assert_non_null(recording->store);
    return recording->store;
}

struct listing {
    const struct store *store;
    struct buffer *text;
    uint64_t total_ns;
};

static void add_stack(struct listing *listing, uint32_t number)
{
    const struct store *store = listing->store;
    const struct store_stack *stack = &store->stacks.items[number];
    if (stack->parent) {
        add_stack(listing, stack->parent);
        buffer_add_text(listing->text, ">");
    }
    const struct store_location *location = &store->locations.items[stack->location];
    uint32_t function = store->frames.items[location->first_frame].function;
    if (location->module)
        buffer_add_format(listing->text, "%" PRIx64, location->address);
    else
        buffer_add_text(listing->text, store->functions.items[function].name);
    buffer_add_text(listing->text, stack->time_kind == STORE_OVERHEAD ? "!" : "");
}

static void add_facts(void *context, const struct store_fact *facts, size_t count)
{
    struct listing *listing = context;
    for (const struct store_fact *fact = facts; fact < facts + count; fact++) {
        assert_int_not_equal(fact->stack, 0);
        listing->total_ns += fact->values[STORE_CPU_NS];
        if (!listing->text)
            continue;
        buffer_add_text(listing->text, listing->text->size ? " " : "");
        add_stack(listing, fact->stack);
        buffer_add_format(listing->text, "=%g", (double)fact->values[STORE_CPU_NS] / 1e6);
        if (fact->time_ns)
            buffer_add_format(listing->text, "@%g", (double)fact->time_ns / 1e6);
    }
}

static uint64_t list(const struct store *store, enum store_detail detail, struct buffer *text)
{
    struct listing listing = {store, text};
    struct error error;
    assert_int_equal(store_scan(store, STORE_CPU, detail, NULL, add_facts, &listing, &error), 0);
    return listing.total_ns;
}

const char *times_of(const struct store *store, enum store_detail detail)
{
    static struct buffer text;
    text.size = 0;
    list(store, detail, &text);
    return buffer_text(&text);
}

uint64_t total_ns(const struct store *store, enum store_detail detail)
{
    return list(store, detail, NULL);
}

bool has_note(const struct store *store, const char *words)
{
    vector_for_each (note, &store->notes)
        if (strstr(*note, words))
            return true;
    return false;
}
