/* Each process numbers its communicators by itself. Their identities give one number to all. */
#include "finalize/trace/trace.h"
#include "raw/events.h"

static void define_communicator(struct import_stream *stream,
                                const struct raw_event_communicator *event)
{
    struct trace *trace = IMPORT_STATE(stream->import, trace);
    struct trace_stream *state = IMPORT_STATE(stream, trace);
    struct store *store = &stream->import->store;
    bool added;
    map_add(&state->local_numbers, &event->communicator, sizeof event->communicator, &added);
    if (!added)
        return;
    uint32_t number = 1 + map_add(&trace->identities, &event->identity, sizeof(uint64_t), &added);
    vector_extend(&store->communicators, number + 1);
    struct store_communicator *item = &store->communicators.items[number];
    bool describes = !item->members_count;
    if (describes)
        *item = (struct store_communicator){(uint32_t)event->size, (uint32_t)event->remote_size};
    uint64_t size = (uint64_t)item->size + item->remote_size;
    vector_push(&state->communicators, (struct trace_communicator){number, describes ? size : 0});
}

static struct trace_communicator *find_communicator(struct trace_stream *state, uint64_t local)
{
    uint32_t number = map_find(&state->local_numbers, &local, sizeof local);
    return number == MAP_ABSENT ? NULL : &state->communicators.items[number];
}

static void add_members(struct import_stream *stream, const struct raw_event_members *event)
{
    struct store *store = &stream->import->store;
    struct trace_communicator *known =
        find_communicator(IMPORT_STATE(stream, trace), event->communicator);
    uint64_t count = known ? MIN(event->count, known->members_left) : 0;
    if (!count)
        return;
    struct store_communicator *item = &store->communicators.items[known->number];
    if (!item->members_count)
        item->first_members = (uint32_t)store->members.count;
    if (item->first_members + item->members_count != store->members.count)
        return;
    item->members_count++;
    known->members_left -= count;
    vector_push(&store->members, (struct store_members){trace_rank(event->first),
                                                        (int32_t)event->stride, (uint32_t)count});
}

/* One thread may use a communicator before the record in which another defines it. */
bool trace_survey_events(struct import_stream *stream, struct span body)
{
    struct raw_events record;
    if (!raw_get_events(body, &record))
        return false;
    struct raw_event_unpacker unpacker = {cursor_over(record.shapes), cursor_over(record.times)};
    for (struct raw_event event; raw_unpack_event(&unpacker, &event);) {
        if (event.kind == RAW_EVENT_COMMUNICATOR)
            define_communicator(stream, &event.communicator);
        else if (event.kind == RAW_EVENT_MEMBERS)
            add_members(stream, &event.members);
    }
    return !unpacker.shapes.failed;
}

uint32_t trace_communicator_of(struct trace_stream *state, uint64_t local)
{
    const struct trace_communicator *known = find_communicator(state, local);
    return known ? known->number : 0;
}
