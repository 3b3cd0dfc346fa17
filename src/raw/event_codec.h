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
    uint8_t *place = *next;
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *place++ = (uint8_t)(value | 0x80);
    *place = (uint8_t)value;
    *next = place + 1;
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

/* Writes what every kind has, and returns the encoder for the kind's own fields. */
EVENT_INLINE struct event_encoder event_put_head(struct raw_event_history *history, uint64_t kind,
                                                 uint64_t stack, uint64_t time_ns, uint8_t **shapes,
                                                 uint8_t **times)
{
    uint64_t previous_ticks = history->time_ns / RAW_EVENT_TICK_NS;
    uint64_t ticks = MAX(time_ns / RAW_EVENT_TICK_NS, previous_ticks);
    history->time_ns = ticks * RAW_EVENT_TICK_NS;
    event_put(shapes, kind);
    event_put(shapes, stack);
    event_put(times, ticks - previous_ticks);
    return (struct event_encoder){shapes, times, history, previous_ticks, ticks};
}

/* Both places must have room for RAW_EVENT_MAX_BYTES, and are moved past what is written. */
EVENT_INLINE void raw_encode_event(struct raw_event_history *history, const struct raw_event *event,
                                   uint8_t **shapes, uint8_t **times)
{
    struct event_encoder encoder =
        event_put_head(history, event->kind, event->stack, event->time_ns, shapes, times);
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

/* Part of a series in which shapes and times are one, as the spool holds it. */
struct raw_event_series {
    struct raw_event_history history; /* as of the start of `bytes`, and then of their end */
    struct span bytes;
    uint64_t latest_ns; /* an event after it is malformed */
    /* Gives the stack to be written in the place of one that is not 0. */
    uint64_t (*renumber)(void *context, uint64_t stack);
    void *context;
};

/* Adds the events to the packer, up to the first that is malformed. False if there is one. */
bool raw_repack_events(struct raw_event_packer *packer, struct raw_event_series *series);
