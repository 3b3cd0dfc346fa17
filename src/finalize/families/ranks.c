/* The job: its launcher, its size, and which of its ranks are not, or not wholly, in the result. */
#include <inttypes.h>

#include "finalize/import.h"

enum {
    RANGES_MAX = 8,
};

struct ranks VECTOR_OF(uint32_t);

struct run {
    struct ranks seen, unfinished;
    bool has_collectors; /* else one collector saw them all, as children of its program */
};

struct collector {
    bool is_rank, ended;
    uint32_t rank;
};

static void deinit_run(void *state)
{
    struct run *run = state;
    vector_deinit(&run->seen);
    vector_deinit(&run->unfinished);
}

static void add_rank(struct import *import, int64_t rank, uint64_t count, const char *launcher)
{
    struct run *run = IMPORT_STATE(import, ranks);
    struct store_run *stored = &import->store.run;
    if (rank < 0 || rank > INT32_MAX)
        return;
    vector_push(&run->seen, (uint32_t)rank);
    if (count > stored->rank_count || !stored->launcher)
        stored->launcher = arena_text(&import->texts, launcher);
    stored->rank_count = MAX(stored->rank_count, MIN(count, INT32_MAX));
}

static bool read_collection(struct import_stream *stream, struct span body)
{
    struct run *run = IMPORT_STATE(stream->import, ranks);
    struct collector *collector = IMPORT_STATE(stream, ranks);
    struct raw_collection record;
    if (!raw_get_collection(body, &record))
        return false;
    add_rank(stream->import, record.rank, record.rank_count, record.launcher);
    collector->is_rank = record.rank >= 0;
    collector->rank = (uint32_t)record.rank;
    run->has_collectors |= record.rank_count > 1;
    return true;
}

static bool read_end(struct import_stream *stream, struct span body)
{
    struct collector *collector = IMPORT_STATE(stream, ranks);
    collector->ended = raw_get_collection_end(body, &(struct raw_collection_end){0});
    return collector->ended;
}

static void end_collector(struct import_stream *stream)
{
    struct run *run = IMPORT_STATE(stream->import, ranks);
    const struct collector *collector = IMPORT_STATE(stream, ranks);
    if (collector->is_rank && !collector->ended)
        vector_push(&run->unfinished, collector->rank);
}

static bool read_process(struct import_stream *stream, struct span body)
{
    struct raw_process record;
    if (!raw_get_process(body, &record))
        return false;
    add_rank(stream->import, record.rank, record.rank_count, record.launcher);
    return true;
}

static int compare_ranks(const void *left, const void *right)
{
    uint32_t first = *(const uint32_t *)left;
    uint32_t second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

/* Ranks in words, as "Ranks 1-3, 7". */
struct rank_list {
    struct buffer ranges;
    uint64_t count, range_count, unnamed_count;
};

static void rank_list_deinit(struct rank_list *list)
{
    buffer_deinit(&list->ranges);
}

static void add_range(struct rank_list *list, uint64_t first, uint64_t end)
{
    if (first >= end)
        return;
    list->count += end - first;
    if (list->range_count++ >= RANGES_MAX) {
        list->unnamed_count += end - first;
        return;
    }
    buffer_add_format(&list->ranges, "%s%" PRIu64, list->ranges.size ? ", " : "", first);
    if (end - first > 1)
        buffer_add_format(&list->ranges, "-%" PRIu64, end - 1);
}

static const char *rank_list_text(struct import *import, struct rank_list *list)
{
    if (list->unnamed_count)
        buffer_add_format(&list->ranges, " and %" PRIu64 " more", list->unnamed_count);
    return arena_format(&import->texts, "Rank%s %s", list->count > 1 ? "s" : "",
                        buffer_text(&list->ranges));
}

static void note_missing(struct import *import, struct run *run)
{
    uint64_t rank_count = import->store.run.rank_count;
    CLEANUP(rank_list_deinit) struct rank_list missing = {0};
    vector_sort(&run->seen, compare_ranks);
    uint64_t next = 0;
    vector_for_each (rank, &run->seen) {
        add_range(&missing, next, MIN(*rank, rank_count));
        next = *rank + UINT64_C(1);
    }
    add_range(&missing, next, rank_count);
    if (!missing.count)
        return;
    import_note(import, "%s of %" PRIu64 " %s missing: %s.", rank_list_text(import, &missing),
                rank_count, missing.count > 1 ? "are" : "is",
                run->has_collectors
                    ? "not started under sonde, not started at all, or unable to reach this folder"
                    : "only this node was covered. For all nodes, put `sonde collect` on the "
                      "launcher's own line, directly before the program");
}

static void note_unfinished(struct import *import, struct run *run)
{
    CLEANUP(rank_list_deinit) struct rank_list unfinished = {0};
    vector_sort(&run->unfinished, compare_ranks);
    const uint32_t *ranks = run->unfinished.items;
    for (size_t first = 0, i = 0; i < run->unfinished.count; i++) {
        if (i + 1 == run->unfinished.count || ranks[i + 1] > ranks[i] + 1) {
            add_range(&unfinished, ranks[first], ranks[i] + UINT64_C(1));
            first = i + 1;
        }
    }
    if (unfinished.count)
        import_note(import,
                    "%s %s not ended: still running, or killed along with sonde. Reports show what "
                    "was written in the first %.1fs.",
                    rank_list_text(import, &unfinished), unfinished.count > 1 ? "have" : "has",
                    (double)import->store.run.elapsed_ns / 1e9);
}

static void end_run(struct import *import)
{
    note_unfinished(import, IMPORT_STATE(import, ranks));
    note_missing(import, IMPORT_STATE(import, ranks));
}

const struct import_family import_ranks_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_COLLECTION, IMPORT_COLLECTORS, read_collection},
            {RAW_COLLECTION_END, IMPORT_COLLECTORS, read_end},
            {RAW_PROCESS, IMPORT_SURVEY, read_process},
            {0},
        },
    .run_state_bytes = sizeof(struct run),
    .stream_state_bytes = sizeof(struct collector),
    .end_pass = {[IMPORT_COLLECTORS] = end_collector},
    .end_run = end_run,
    .deinit_run = deinit_run,
};
