/* How a probe adds to its thread's trace. raw/events.h has the kinds and their rules.
 *
 *     if (probe_is_tracing(thread))
 *         PROBE_LOG(thread, CALL, end_ns, site->inside, .call = {start_ns});
 *
 * Nothing here waits, calls malloc or changes errno. An event is whole in the spool or absent, and
 * one that finds no room is counted. Times are clamped to the rules, so pass 0 for "the time of the
 * previous event". A pause is the caller's business, since definitions are logged even then. */
#pragma once

#include "raw/event_codec.h"
#include "runtime/core/probe.h"

/* False in other analyses, and from the data limit on. */
static inline bool probe_is_tracing(const struct probe_thread *thread)
{
    return atomic_load_explicit(thread->log.is_on, memory_order_relaxed);
}

/* Logs the open run of polls, and finds room for an event. False if that must be dropped. */
bool probe_prepare_log(struct probe_thread *thread) PROBE_API(probe_prepare_log);
void probe_drop_event(void) PROBE_API(probe_drop_event);

/* For a log that has room and is marked busy. */
EVENT_INLINE void probe_append_event(struct probe_log *log, const struct raw_event *event)
{
    uint8_t *next = log->data + log->used_bytes;
    raw_encode_event(&log->history, event, &next, &next);
    uint32_t used_bytes = (uint32_t)(next - log->data);
    log->used_bytes = used_bytes;
    atomic_store_explicit(&log->block->used_bytes, used_bytes, memory_order_release);
}

static inline bool probe_log_has_room(const struct probe_log *log)
{
    return log->block && log->used_bytes <= SPOOL_BLOCK_BYTES - RAW_EVENT_MAX_BYTES;
}

EVENT_INLINE void probe_log(struct probe_thread *thread, const struct raw_event *event)
{
    struct probe_log *log = &thread->log;
    if (__builtin_expect(log->busy, 0)) {
        probe_drop_event();
        return;
    }
    log->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(probe_log_has_room(log) && !log->polls.count, 1) ||
        probe_prepare_log(thread))
        probe_append_event(log, event);
    atomic_signal_fence(memory_order_seq_cst);
    log->busy = false;
}

/* The last argument sets the kind's own member of the event. */
#define PROBE_LOG(thread, KIND, time_ns, stack, ...) \
    probe_log(thread, &(struct raw_event){RAW_EVENT_##KIND, (time_ns), (stack), __VA_ARGS__})

/* Adds a fruitless poll to the thread's open run, or opens one. The run is logged before the
 * thread's next event, or as the thread ends. A poll that was not timed passes 0 for both times,
 * except the first of a run: see probe_has_open_polls. */
static inline void probe_log_poll(struct probe_thread *thread, uint32_t stack, uint64_t start_ns,
                                  uint64_t end_ns)
{
    struct probe_polls *polls = &thread->log.polls;
    if (!polls->count++)
        *polls = (struct probe_polls){1, start_ns, end_ns, stack};
    else if (end_ns)
        polls->end_ns = end_ns;
}

static inline bool probe_has_open_polls(const struct probe_thread *thread)
{
    return thread->log.polls.count != 0;
}

/* Logs the open run now, so that the next poll opens another. */
void probe_end_polls(struct probe_thread *thread) PROBE_API(probe_end_polls);

/* Logs what the thread's post has in its `parting`, and clears that. */
void probe_log_parting(struct probe_thread *thread) PROBE_API(probe_log_parting);
