/* The pauses of each process, and the moments that the user marked. */
#include "finalize/import.h"

enum {
    NOTED_MARKS_MAX = 8
};

struct pause {
    uint64_t start_ns, end_ns;
    uint64_t earlier_ns; /* the length of all before it */
};

struct pauses VECTOR_OF(struct pause);

static void deinit_stream(void *state)
{
    vector_deinit((struct pauses *)state);
}

static bool read_state(struct import_stream *stream, struct span body)
{
    struct pauses *pauses = IMPORT_STATE(stream, steering);
    struct raw_state record;
    if (!raw_get_state(body, &record))
        return false;
    uint64_t time_ns = import_time_ns(stream, record.time_ns);
    struct pause last = pauses->count ? *vector_last(pauses) : (struct pause){0};
    bool was_paused = last.end_ns == UINT64_MAX;
    if (was_paused && record.state != RAW_PAUSED)
        vector_last(pauses)->end_ns = MAX(time_ns, last.start_ns);
    else if (!was_paused && record.state == RAW_PAUSED)
        vector_push(pauses, (struct pause){MAX(time_ns, last.end_ns), UINT64_MAX,
                                           last.earlier_ns + last.end_ns - last.start_ns});
    return true;
}

static uint64_t paused_until_ns(const struct pauses *pauses, uint64_t time_ns)
{
    size_t begun = 0;
    for (size_t limit = pauses->count; begun < limit;) {
        size_t middle = begun + (limit - begun) / 2;
        if (pauses->items[middle].start_ns <= time_ns)
            begun = middle + 1;
        else
            limit = middle;
    }
    if (!begun)
        return 0;
    const struct pause *pause = &pauses->items[begun - 1];
    return pause->earlier_ns + MIN(time_ns, pause->end_ns) - pause->start_ns;
}

static uint64_t paused_ns(const struct pauses *pauses, uint64_t start_ns, uint64_t end_ns)
{
    return paused_until_ns(pauses, MAX(start_ns, end_ns)) - paused_until_ns(pauses, start_ns);
}

static void end_survey(struct import_stream *stream)
{
    const struct pauses *pauses = IMPORT_STATE(stream, steering);
    struct store *store = &stream->import->store;
    struct store_process *process = &store->processes.items[stream->process];
    process->paused_ns = paused_ns(pauses, process->start_ns, process->end_ns);
    for (size_t i = import_first_thread(stream); i < store->threads.count; i++) {
        struct store_thread *thread = &store->threads.items[i];
        thread->paused_ns = paused_ns(pauses, thread->start_ns, thread->end_ns);
    }
    vector_for_each (pause, pauses) {
        uint64_t end_ns = MIN(pause->end_ns, process->end_ns);
        if (end_ns >= pause->start_ns + STORE_PAUSE_MIN_NS)
            vector_push(&store->pauses,
                        (struct store_pause){stream->process, pause->start_ns, end_ns});
    }
}

static void end_run(struct import *import)
{
    const struct store *store = &import->store;
    CLEANUP(buffer_deinit) struct buffer times = {0};
    for (size_t i = 0; i < MIN(store->marks.count, (size_t)NOTED_MARKS_MAX); i++)
        buffer_add_format(&times, "%s%.3fs", i ? ", " : "",
                          (double)store->marks.items[i].time_ns / 1e9);
    if (times.size)
        import_note(import, "Marked at %s%s. Add -time-filter FROM:TO to report on a part.",
                    buffer_text(&times), store->marks.count > NOTED_MARKS_MAX ? " and later" : "");
}

const struct import_family import_steering_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_STATE, IMPORT_SURVEY, read_state},
            {0},
        },
    .stream_state_bytes = sizeof(struct pauses),
    .end_pass = {[IMPORT_SURVEY] = end_survey},
    .end_run = end_run,
    .deinit_stream = deinit_stream,
};
