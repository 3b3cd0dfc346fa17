/* Tells of regions whose begins and ends do not pair up. Their sums are imported like any others.
 */
#include "finalize/import.h"
#include "raw/sums.h"

enum {
    NOTES_MAX = 4 /* for one process */
};

struct balance {
    uint64_t name; /* a stack of the stream */
    uint64_t begun, ended, stray_ends;
};

struct tasks {
    struct map numbers;
    VECTOR(struct balance) balances;
};

static void deinit_stream(void *state)
{
    struct tasks *tasks = state;
    map_deinit(&tasks->numbers);
    vector_deinit(&tasks->balances);
}

static bool read_sums(struct import_stream *stream, struct span body)
{
    struct tasks *tasks = IMPORT_STATE(stream, tasks);
    struct raw_sums record;
    if (!raw_get_sums(body, &record))
        return true; /* the sums family counts it */
    struct cursor packed = cursor_over(record.packed);
    for (struct raw_sum sum; raw_unpack_sum(&packed, &sum);) {
        if (sum.family != RAW_SUMS_TASKS)
            continue;
        uint32_t number = map_add(&tasks->numbers, sum.keys, sizeof *sum.keys, NULL);
        vector_extend(&tasks->balances, number + 1);
        struct balance *balance = &tasks->balances.items[number];
        balance->name = sum.keys[0] >> RAW_ENDING_BITS;
        balance->begun += sum.values[RAW_SUM_COUNT];
        balance->ended += sum.values[RAW_TASK_ENDED_COUNT];
        balance->stray_ends += sum.values[RAW_TASK_STRAY_END_COUNT];
    }
    return true;
}

static const char *name_of(const struct import_stream *stream, const struct balance *balance)
{
    struct paths_place place;
    if (!import_stack_place(stream, balance->name, &place) || place.module != PATHS_LABEL_MODULE)
        return "[Other]";
    return stream->import->paths.labels.items[place.address].frame->function->name;
}

static void note_unbalanced(struct import_stream *stream)
{
    const struct tasks *tasks = IMPORT_STATE(stream, tasks);
    size_t count = 0;
    vector_for_each (balance, &tasks->balances) {
        if (balance->begun > balance->ended && count++ < NOTES_MAX)
            import_note(
                stream->import,
                "Region '%s' began more often than it ended. An open one is timed until the "
                "region around it, its thread or the recording ends.",
                name_of(stream, balance));
        if (balance->stray_ends && count++ < NOTES_MAX)
            import_note(stream->import,
                        "Region '%s' was ended while it was not open, which is ignored. End a "
                        "region in the thread that began it, before the one around it.",
                        name_of(stream, balance));
    }
    if (count > NOTES_MAX)
        import_note(stream->import, "More regions are unbalanced than these notes name.");
}

const struct import_family import_tasks_family = {
    .handlers = (const struct import_handler[]){{RAW_SUMS, IMPORT_SURVEY, read_sums}, {0}},
    .stream_state_bytes = sizeof(struct tasks),
    .end_pass = {[IMPORT_SURVEY] = note_unbalanced},
    .deinit_stream = deinit_stream,
};
