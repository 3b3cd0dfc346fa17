/* The slow paths of a thread's event log. */
#include "runtime/core/probe_events.h"

#include "runtime/core/probe_state.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"
#include "runtime/core/writer.h"

void probe_drop_event(void)
{
    process.spool.header->lost_events++;
}

void probe_close_log(struct probe_log *log)
{
    writer_close(&(struct writer){.block = log->block});
    log->block = NULL;
}

/* Each block starts a series of its own, so that a damaged one spoils no other. */
static bool take_block(struct probe_state *state)
{
    KEEP_ERRNO;
    struct probe_log *log = &state->shared.log;
    probe_close_log(log);
    struct writer writer = {0};
    if (!writer_take_block(&writer, false))
        return false;
    struct spool_record head = {SPOOL_EVENTS, sizeof head, state->thread->number,
                                log->history.time_ns};
    writer_add(&writer, &head);
    log->block = writer.block;
    log->data = writer.data;
    log->used_bytes = writer.used_bytes;
    log->history.serial = 0;
    if (log->dropped)
        probe_append_event(log, &(struct raw_event){RAW_EVENT_GAP, .gap = {log->dropped}});
    log->dropped = 0;
    return true;
}

static bool make_room(struct probe_thread *thread)
{
    if (probe_log_has_room(&thread->log) || take_block((struct probe_state *)thread))
        return true;
    thread->log.dropped++;
    probe_drop_event();
    return false;
}

static void log_polls(struct probe_thread *thread)
{
    struct probe_polls polls = thread->log.polls;
    thread->log.polls.count = 0;
    if (polls.count && make_room(thread))
        probe_append_event(&thread->log,
                           &(struct raw_event){RAW_EVENT_POLLS, polls.end_ns, polls.stack,
                                               .polls = {polls.start_ns, polls.count}});
}

bool probe_prepare_log(struct probe_thread *thread)
{
    log_polls(thread);
    return make_room(thread);
}

void probe_end_polls(struct probe_thread *thread)
{
    if (thread->log.busy)
        return;
    thread->log.busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    log_polls(thread);
    atomic_signal_fence(memory_order_seq_cst);
    thread->log.busy = false;
}

void probe_log_parting(struct probe_thread *thread)
{
    struct spool_parting parting = thread->post->parting;
    thread->post->parting = (struct spool_parting){0};
    if (!parting.time_ns) /* the thread has moved on faster than its master */
        parting.time_ns = probe_now_ns(thread);
    struct raw_event events[SPOOL_PARTING_EVENTS];
    size_t count = spool_parting_events(&parting, events);
    for (size_t i = 0; i < count && probe_is_tracing(thread); i++)
        probe_log(thread, &events[i]);
}
