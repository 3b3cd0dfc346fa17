#include "runtime/core/tasks.h"

#include "base/hash.h"
#include "raw/annotations.h"
#include "runtime/core/probe_events.h"
#include "runtime/core/probe_pause.h"
#include "runtime/core/probe_state.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

enum {
    NAME_BYTES_MAX = 255,
    NAMES_MAX = 1 << 14,
};

/* There is one for each text, so addresses are compared. */
struct tasks_name {
    struct probe_label frame, tag;
    size_t text_bytes;
};

#define NAME(text, text_bytes) ((struct tasks_name){{text}, {text, .is_tag = true}, text_bytes})

static struct tasks_name unnamed = NAME("[Unnamed]", 0), other = NAME("[Other]", 0);

static struct tasks_name *new_name(const char *text, size_t text_bytes)
{
    struct tasks_name *name = probe_alloc(sizeof *name + text_bytes + 1);
    if (name) {
        const char *copy = memcpy(name + 1, text, text_bytes);
        *name = NAME(copy, text_bytes);
    }
    return name;
}

/* An open table that only grows, and never past half full. */
static struct tasks_name *find_name(const struct annotation *annotation)
{
    static struct tasks_name *_Atomic names[2 * NAMES_MAX];
    static _Atomic uint32_t count;
    const char *text = annotation->name;
    size_t text_bytes = MIN(annotation->name_bytes, (size_t)NAME_BYTES_MAX);
    while (text_bytes && text_bytes < annotation->name_bytes && (text[text_bytes] & 0xc0) == 0x80)
        text_bytes--; /* not in the middle of a character */
    if (!text_bytes || !*text)
        return &unnamed;
    for (uint64_t turn = hash_bytes(text, text_bytes, 0);; turn++) {
        struct tasks_name *_Atomic *slot = &names[turn % LENGTH(names)];
        struct tasks_name *found = *slot;
        if (!found) {
            struct tasks_name *fresh = count < NAMES_MAX ? new_name(text, text_bytes) : NULL;
            if (!fresh)
                return &other;
            if (atomic_compare_exchange_strong(slot, &found, fresh)) {
                count++;
                return fresh;
            }
        }
        if (found->text_bytes == text_bytes && memcmp(found->frame.text, text, text_bytes) == 0)
            return found;
    }
}

static struct tasks *tasks_of(struct probe_thread *thread)
{
    return &((struct probe_state *)thread)->tasks;
}

/* One label for all names, so that a call path is walked once however many pass through it. */
static uint32_t caller_stack(struct probe_thread *thread, const struct annotation *annotation)
{
    static struct probe_label label = {"[Annotation]"};
    struct probe_caller caller = {annotation->frame, annotation->return_address};
    return probe_site(thread, &label, caller)->stack;
}

static struct spool_row *row_of(struct probe_thread *thread, struct tasks_name *name,
                                uint32_t stack)
{
    return probe_row(thread, RAW_SUMS_TASKS, stack, probe_label_stack(0, &name->frame), 0, 0);
}

/* For an instance that is over as soon as it is known. */
static struct spool_row *count_whole(struct probe_thread *thread, struct tasks_name *name,
                                     uint32_t stack)
{
    struct spool_row *row = row_of(thread, name, probe_label_stack(stack, &name->tag));
    row->values[RAW_TASK_ENDED_COUNT]++;
    row->values[RAW_SUM_COUNT]++;
    return row;
}

/* The depth of the innermost open region of that name, from 1; or 0. */
static size_t find_open(const struct tasks *tasks, const struct tasks_name *name)
{
    size_t depth = MIN(tasks->depth, LENGTH(tasks->regions));
    while (depth && tasks->regions[depth - 1].name != name)
        depth--;
    return depth;
}

static struct spool_post *innermost_span(struct probe_thread *thread)
{
    struct tasks *tasks = tasks_of(thread);
    if (tasks->image != process.image)
        memset((void *)tasks->spans, 0, sizeof tasks->spans);
    tasks->image = process.image;
    struct spool_post **span = &tasks->spans[tasks->depth - 1];
    return *span = *span ? *span : probe_new_span(thread);
}

static void begin(const struct annotation *annotation)
{
    struct probe_thread *thread = probe_thread_even_paused();
    if (!thread)
        return;
    struct tasks *tasks = tasks_of(thread);
    struct tasks_name *name = find_name(annotation);
    bool is_outermost = !find_open(tasks, name);
    if (tasks->depth++ >= LENGTH(tasks->regions)) {
        if (probe_thread())
            count_whole(thread, name, caller_stack(thread, annotation))
                ->values[RAW_TASK_UNTIMED_COUNT] += is_outermost;
        return;
    }
    struct tasks_region *region = &tasks->regions[tasks->depth - 1];
    *region = (struct tasks_region){name, .outer_tags = thread->tags};
    thread->tags = probe_label_stack(thread->tags, &name->tag);
    if (!probe_thread())
        return;
    uint32_t stack = caller_stack(thread, annotation);
    region->row = row_of(thread, name, stack);
    region->row->values[RAW_SUM_COUNT]++;
    region->is_timed = is_outermost;
    region->start_ns = probe_now_ns(thread);
    if (is_outermost)
        probe_set_span(innermost_span(thread), region->start_ns, region->row->number);
    if (probe_is_tracing(thread))
        PROBE_LOG(thread, ENTER, region->start_ns, probe_label_stack(stack, &name->frame),
                  .enter = {RAW_REGION_USER});
}

static void close_innermost(struct probe_thread *thread, bool by_program)
{
    struct tasks *tasks = tasks_of(thread);
    if (tasks->depth > LENGTH(tasks->regions)) {
        tasks->depth--;
        return;
    }
    const struct tasks_region *region = &tasks->regions[tasks->depth - 1];
    if (region->row) {
        uint64_t end_ns = probe_now_ns(thread);
        if (region->is_timed) {
            probe_set_span(innermost_span(thread), 0, 0);
            atomic_thread_fence(memory_order_release);
            region->row->values[RAW_SUM_TIME_NS] += end_ns - MIN(region->start_ns, end_ns);
        }
        region->row->values[RAW_TASK_ENDED_COUNT] += by_program;
        if (probe_is_tracing(thread))
            PROBE_LOG(thread, LEAVE, end_ns, 0, .leave = {RAW_REGION_USER});
    }
    thread->tags = region->outer_tags;
    tasks->depth--;
}

static void end(const struct annotation *annotation)
{
    struct probe_thread *thread = probe_thread_even_paused();
    if (!thread)
        return;
    struct tasks *tasks = tasks_of(thread);
    struct tasks_name *name = find_name(annotation);
    bool takes_any = name == &unnamed || tasks->depth > LENGTH(tasks->regions);
    size_t depth = takes_any ? tasks->depth : find_open(tasks, name);
    if (!depth)
        row_of(thread, name, 0)->values[RAW_TASK_STRAY_END_COUNT]++;
    while (depth && tasks->depth >= depth)
        close_innermost(thread, tasks->depth == depth);
}

static void add_interval(const struct annotation *annotation, uint64_t time_ns)
{
    struct probe_thread *thread = probe_thread();
    if (thread)
        count_whole(thread, find_name(annotation), caller_stack(thread, annotation))
            ->values[RAW_SUM_TIME_NS] += time_ns;
}

static void mark(const struct annotation *annotation)
{
    struct probe_thread *thread = probe_thread();
    if (!thread)
        return;
    struct tasks_name *name = find_name(annotation);
    uint32_t stack = caller_stack(thread, annotation);
    count_whole(thread, name, stack)->values[RAW_TASK_UNTIMED_COUNT]++;
    if (probe_is_tracing(thread))
        PROBE_LOG(thread, MARK, probe_now_ns(thread), probe_label_stack(stack, &name->frame));
}

static void name_thread(const struct annotation *annotation)
{
    struct probe_thread *thread = probe_thread_even_paused();
    const struct tasks_name *name = thread ? find_name(annotation) : &unnamed;
    if (!name->text_bytes || name == tasks_of(thread)->thread_name)
        return;
    KEEP_ERRNO;
    tasks_of(thread)->thread_name = name;
    struct spool_thread_title record = {
        WRITER_RECORD(SPOOL_THREAD_TITLE, record, thread_current->number),
        writer_add_text(name->frame.text, name->text_bytes)};
    struct writer writer = {0}; /* the thread's own is the signal handler's */
    writer_add(&writer, &record.record);
    writer_close(&writer);
}

static void pause_process(void)
{
    probe_set_paused(true);
}

static void resume_process(void)
{
    probe_set_paused(false);
}

void tasks_leave_thread(void)
{
    while (probe_current && tasks_of(probe_current)->depth)
        close_innermost(probe_current, false);
}

extern const struct annotations tasks_annotations __asm__(ANNOTATIONS_SYMBOL)
    __attribute__((visibility("default")));
const struct annotations tasks_annotations = {
    begin, end, add_interval, mark, name_thread, pause_process, resume_process,
};
