#include "raw/events.h"

#include "raw/event_codec.h"
#include "raw/records.h"

#define CHECK_SIZE(number, NAME, name)                                                         \
    _Static_assert(sizeof(struct raw_event_##name) <= RAW_EVENT_MAX_FIELDS * sizeof(uint64_t), \
                   #name);
RAW_EVENT_KINDS(CHECK_SIZE)

struct decoder {
    struct cursor *shapes, *times;
    struct raw_event_history *history;
    uint64_t previous_ns;
};

EVENT_INLINE uint64_t take(struct cursor *cursor)
{
    if (!cursor->left || *cursor->next >= 0x80)
        return cursor_unsigned(cursor);
    cursor->left--;
    return *cursor->next++;
}

/* A length of time, which is malformed if it exceeds `most_ns`. */
EVENT_INLINE uint64_t to_ns(struct decoder *decoder, uint64_t ticks, uint64_t most_ns)
{
    if (ticks > most_ns / RAW_EVENT_TICK_NS)
        cursor_fail(decoder->times);
    return ticks * RAW_EVENT_TICK_NS;
}

EVENT_INLINE uint64_t take_number(struct decoder *decoder)
{
    return take(decoder->shapes);
}

EVENT_INLINE int64_t take_integer(struct decoder *decoder)
{
    uint64_t folded = take(decoder->shapes);
    return (int64_t)(folded >> 1 ^ -(folded & 1));
}

EVENT_INLINE uint64_t take_serial(struct decoder *decoder)
{
    return decoder->history->serial += (uint64_t)take_integer(decoder);
}

EVENT_INLINE uint64_t take_start(struct decoder *decoder)
{
    uint64_t most_ns = decoder->history->time_ns - decoder->previous_ns;
    return decoder->previous_ns + to_ns(decoder, take(decoder->times), most_ns);
}

EVENT_INLINE uint64_t take_earlier(struct decoder *decoder)
{
    uint64_t ticks = take(decoder->times), now_ns = decoder->history->time_ns;
    return ticks ? now_ns - to_ns(decoder, ticks - 1, now_ns) : 0;
}

bool raw_decode_event(struct raw_event_history *history, struct cursor *shapes,
                      struct cursor *times, struct raw_event *event)
{
    if (!shapes->left)
        return false;
    struct decoder decoder = {shapes, times, history, history->time_ns};
    uint64_t kind = take(shapes);
    event->stack = take(shapes);
    history->time_ns += to_ns(&decoder, take(times), INT64_MAX - history->time_ns);
    event->time_ns = history->time_ns;
    switch (kind) {
#define TAKE_FIELD(type, name) fields->name = take_##type(&decoder);
#define TAKE_KIND(number, NAME, name)                                           \
    case number: {                                                              \
        __attribute__((unused)) struct raw_event_##name *fields = &event->name; \
        event->kind = RAW_EVENT_##NAME;                                         \
        RAW_EVENT_##NAME##_FIELDS(TAKE_FIELD) break;                            \
    }
        RAW_EVENT_KINDS(TAKE_KIND)
    default:
        cursor_fail(shapes);
    }
    if (times->failed)
        cursor_fail(shapes);
    return !shapes->failed;
}

bool raw_unpack_event(struct raw_event_unpacker *unpacker, struct raw_event *event)
{
    return raw_decode_event(&unpacker->history, &unpacker->shapes, &unpacker->times, event);
}

void raw_pack_event(struct raw_event_packer *packer, const struct raw_event *event)
{
    uint8_t *shapes = buffer_room(&packer->shapes, RAW_EVENT_MAX_BYTES);
    uint8_t *times = buffer_room(&packer->times, RAW_EVENT_MAX_BYTES);
    raw_encode_event(&packer->history, event, &shapes, &times);
    packer->shapes.size = (size_t)(shapes - packer->shapes.data);
    packer->times.size = (size_t)(times - packer->times.data);
    packer->count++;
}

void raw_put_packed_events(struct buffer *records, uint64_t thread, struct raw_event_packer *packer)
{
    if (!packer->count)
        return;
    raw_put_events(records,
                   &(struct raw_events){thread, packer->count, buffer_span(&packer->shapes),
                                        buffer_span(&packer->times)});
    packer->shapes.size = packer->times.size = packer->count = 0;
    packer->history = (struct raw_event_history){0};
}

void raw_event_packer_deinit(struct raw_event_packer *packer)
{
    buffer_deinit(&packer->shapes);
    buffer_deinit(&packer->times);
}
