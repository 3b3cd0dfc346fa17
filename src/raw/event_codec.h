/* One event as LEB128 numbers: its kind, its stack, the ticks since the previous event, and its
 * fields. The spool holds them in one series; raw data keeps the times in a second one.
 * All is inline, so that a probe, whose kind of event is a constant, pays for that kind alone. */
#pragma once

#include "base/macros.h"
#include "raw/events.h"

#define EVENT_INLINE __attribute__((always_inline)) static inline

enum {
    RAW_EVENT_MAX_BYTES = (3 + RAW_EVENT_MAX_FIELDS) * 10
};

struct event_encoder {
    uint8_t **shapes, **times; /* may be the same */
    struct raw_event_history *history;
    uint64_t previous_ticks, ticks;
};

EVENT_INLINE void event_put(uint8_t **next, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *(*next)++ = (uint8_t)(value | 0x80);
    *(*next)++ = (uint8_t)value;
}

EVENT_INLINE void event_put_number(struct event_encoder *encoder, uint64_t value)
{
    event_put(encoder->shapes, value);
}

EVENT_INLINE void event_put_integer(struct event_encoder *encoder, int64_t value)
{
    event_put(encoder->shapes, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

EVENT_INLINE void event_put_serial(struct event_encoder *encoder, uint64_t value)
{
    event_put_integer(encoder, (int64_t)(value - encoder->history->serial));
    encoder->history->serial = value;
}

EVENT_INLINE void event_put_start(struct event_encoder *encoder, uint64_t time_ns)
{
    uint64_t ticks = MAX(time_ns / RAW_EVENT_TICK_NS, encoder->previous_ticks);
    event_put(encoder->times, MIN(ticks, encoder->ticks) - encoder->previous_ticks);
}

EVENT_INLINE void event_put_earlier(struct event_encoder *encoder, uint64_t time_ns)
{
    uint64_t ticks = MIN(time_ns / RAW_EVENT_TICK_NS, encoder->ticks);
    event_put(encoder->times, ticks ? encoder->ticks - ticks + 1 : 0);
}

/* Both places must have room for RAW_EVENT_MAX_BYTES, and are moved past what is written. */
EVENT_INLINE void raw_encode_event(struct raw_event_history *history, const struct raw_event *event,
                                   uint8_t **shapes, uint8_t **times)
{
    uint64_t previous_ticks = history->time_ns / RAW_EVENT_TICK_NS;
    uint64_t ticks = MAX(event->time_ns / RAW_EVENT_TICK_NS, previous_ticks);
    struct event_encoder encoder = {shapes, times, history, previous_ticks, ticks};
    history->time_ns = ticks * RAW_EVENT_TICK_NS;
    event_put(shapes, event->kind);
    event_put(shapes, event->stack);
    event_put(times, ticks - previous_ticks);
    switch (event->kind) {
#define EVENT_PUT_FIELD(type, name) event_put_##type(&encoder, fields->name);
#define EVENT_PUT_KIND(number, NAME, name)                                            \
    case number: {                                                                    \
        __attribute__((unused)) const struct raw_event_##name *fields = &event->name; \
        RAW_EVENT_##NAME##_FIELDS(EVENT_PUT_FIELD) break;                             \
    }
        RAW_EVENT_KINDS(EVENT_PUT_KIND)
    }
}

/* The cursors may be the same. False at the end, or with `shapes->failed`. */
bool raw_decode_event(struct raw_event_history *history, struct cursor *shapes,
                      struct cursor *times, struct raw_event *event);
