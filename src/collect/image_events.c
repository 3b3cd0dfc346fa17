/* An image's trace: from the spool's blocks of events to the stream's EVENTS records. */
#include "base/clock.h"
#include "collect/image.h"
#include "raw/event_codec.h"

/* A probe's clock is this far ahead of ours only if its event was overwritten. */
#define CLOCK_LEAD_MAX_NS NS_PER_MS

enum {
    /* Large enough to compress well, and small enough to be done long before the spool fills. */
    CHUNK_EVENTS = 1 << 16
};

static struct image_thread_trace *trace_of(struct image *image, uint32_t thread)
{
    return &image->threads.items[thread - 1].trace;
}

/* Takes note of events that were added to the thread's packer, which had `had_count` before. */
static void count_events(struct image *image, uint32_t thread, uint64_t had_count)
{
    struct image_thread_trace *trace = trace_of(image, thread);
    if (trace->packer.count == had_count)
        return;
    if (!had_count)
        vector_push(&image->trace.threads_with_events, thread);
    trace->last_ns = trace->packer.history.time_ns;
    image->last_ns = MAX(image->last_ns, trace->last_ns);
    image->trace.unsealed_count += trace->packer.count - had_count;
}

static uint64_t renumber(void *context, uint64_t reference)
{
    struct image *image = context;
    uint64_t stack = reference >> RAW_ENDING_BITS;
    uint64_t known = stack < image->stack_numbers.count ? image->stack_numbers.items[stack] : 0;
    if (known)
        return known << RAW_ENDING_BITS | (reference & RAW_ENDING_MASK);
    return image_stack_reference(image, reference);
}

bool image_begin_events(struct image *image, struct image_block *block,
                        const struct spool_record *head)
{
    block->thread = image_thread_number(image, head->thread);
    block->history = (struct raw_event_history){head->time_ns};
    block->is_spoiled = head->time_ns > INT64_MAX || head->time_ns % RAW_EVENT_TICK_NS;
    return !block->is_spoiled;
}

bool image_add_events(struct image *image, struct image_block *block, struct span bytes)
{
    if (block->is_spoiled)
        return false;
    uint64_t now_ns = clock_now_ns();
    struct image_thread_trace *trace = trace_of(image, block->thread);
    struct raw_event_series series = {block->history, bytes, now_ns + CLOCK_LEAD_MAX_NS, renumber,
                                      image};
    uint64_t had_count = trace->packer.count;
    block->is_spoiled =
        series.history.time_ns < trace->last_ns || !raw_repack_events(&trace->packer, &series);
    block->history = series.history;
    count_events(image, block->thread, had_count);
    if (image->trace.unsealed_count >= CHUNK_EVENTS) {
        image_put_events(image);
        output_seal(image->context->output, &image->stream, now_ns);
    }
    return !block->is_spoiled;
}

static void put_loss(struct image *image)
{
    struct raw_trace_loss *told = &image->trace.loss;
    uint64_t dropped = image->spool.header->lost_events;
    struct raw_trace_loss loss = {MAX(dropped, told->events), image->context->trace_stopped_ns};
    if (loss.events != told->events || loss.stopped_ns != told->stopped_ns)
        raw_put_trace_loss(&image->stream.records, &loss);
    *told = loss;
}

void image_put_events(struct image *image)
{
    image_put_stacks(image);
    vector_for_each (thread, &image->trace.threads_with_events) {
        struct raw_event_packer *packer = &trace_of(image, *thread)->packer;
        /* A busy thread soon needs its buffers again. The others may be thousands. */
        bool is_busy = packer->count >= CHUNK_EVENTS / 16;
        raw_put_packed_events(&image->stream.records, *thread, packer);
        if (!is_busy)
            raw_event_packer_deinit(packer);
    }
    image->trace.threads_with_events.count = image->trace.unsealed_count = 0;
    put_loss(image);
}

/* Logs for a thread what it would have logged first, had it ever run again. */
static void add_parting(struct image *image, const struct spool_post *post)
{
    struct spool_parting parting = post->parting;
    if (!parting.time_ns || parting.time_ns > clock_now_ns() + CLOCK_LEAD_MAX_NS)
        return;
    uint32_t thread = image_thread_number(image, post->thread);
    parting.time_ns = MAX(parting.time_ns, trace_of(image, thread)->last_ns);
    struct raw_event events[SPOOL_PARTING_EVENTS];
    size_t count = spool_parting_events(&parting, events);
    struct raw_event_packer *packer = &trace_of(image, thread)->packer;
    uint64_t had_count = packer->count;
    for (size_t i = 0; i < count; i++) {
        events[i].stack = renumber(image, events[i].stack);
        raw_pack_event(packer, &events[i]);
    }
    count_events(image, thread, had_count);
}

void image_end_trace(struct image *image)
{
    uint32_t used = image->spool.header->rows_used;
    uint32_t last = MIN(used, image->spool.row_count - 1);
    for (uint32_t number = 1; number <= last && !image->context->trace_stopped_ns; number++) {
        if (image->spool.rows[number].family == SPOOL_POST_FAMILY)
            add_parting(image, (const void *)&image->spool.rows[number]);
    }
    image_put_events(image);
    vector_deinit(&image->trace.threads_with_events);
    vector_for_each (thread, &image->threads)
        raw_event_packer_deinit(&thread->trace.packer);
    if (image->trace.loss.events && !image->role.of_launcher)
        output_note(image->context->output,
                    "%s made events faster than they could be stored, and %llu are missing from "
                    "the trace. Totals are exact. Give each process a spare CPU, and raise `ulimit "
                    "-f` and `-v` if they are set.",
                    image->name, (unsigned long long)image->trace.loss.events);
}
