/* Waits for other threads, and the tasks that interrupt them. */
#include "runtime/probes/openmp/model.h"
#include "runtime/probes/openmp/trace.h"

void openmp_charge(const struct openmp_scope *scope, unsigned value, uint64_t time_ns)
{
    if (!scope->region)
        return;
    scope->part.region_row->values[value] += time_ns;
    scope->part.region_row->values[OPENMP_GAIN_NS] += time_ns / scope->team_size;
}

/* NULL where there is nobody to wait for, or nothing is counted. */
static struct spool_row *row_for(struct openmp_thread *thread, enum openmp_wait_kind kind,
                                 struct probe_site *site)
{
    const struct openmp_scope *scope = thread->scope;
    struct probe_label *label = &openmp_labels[kind].kind;
    if (!label->text || !scope->region || scope->team_size == 1 || !probe_thread())
        return NULL;
    if (site->row && site->row->keys[1] == scope->part.body_key)
        return site->row;
    return probe_site_row(thread->probe, site, RAW_SUMS_WAITS, probe_label_stack(0, label),
                          scope->part.body_key, scope->part.body_stack);
}

static void resume(struct openmp_thread *thread)
{
    struct openmp_scope *scope = thread->scope;
    struct openmp_wait *wait = &scope->wait;
    if (wait->row)
        wait->stand.since_ns = probe_now_ns(thread->probe);
    if (wait->is_last_barrier && scope->seat)
        scope->seat->waiting_since_ns = wait->stand.since_ns;
    probe_stand(thread->probe, wait->stand, wait->frame);
    if (scope->run)
        openmp_trace_enter_barrier(thread);
}

static void suspend(struct openmp_thread *thread, struct spool_stand stand, const void *frame)
{
    const struct openmp_scope *scope = thread->scope;
    const struct openmp_wait *wait = &scope->wait;
    probe_stand(thread->probe, stand, frame);
    if (!wait->row)
        return;
    atomic_thread_fence(memory_order_release);
    uint64_t now_ns = probe_now_ns(thread->probe);
    if (scope->run)
        openmp_trace_leave_barrier(thread, now_ns);
    uint64_t time_ns = openmp_since_ns(wait->stand.since_ns, now_ns);
    wait->row->values[RAW_SUM_TIME_NS] += time_ns;
    openmp_charge(scope, wait->kind == OPENMP_ORDERED ? OPENMP_LOCK_NS : OPENMP_IMBALANCE_NS,
                  time_ns);
}

void openmp_wait_begin(struct openmp_thread *thread, enum openmp_wait_kind kind,
                       struct probe_caller caller, const void *frame)
{
    struct openmp_wait *wait = &thread->scope->wait;
    if (wait->depth++)
        return;
    struct probe_site *site = probe_site(thread->probe, &openmp_labels[kind].frame, caller);
    struct spool_row *row = row_for(thread, kind, site);
    *wait = (struct openmp_wait){
        .depth = 1,
        .kind = kind,
        .stand = {.stack = site->inside, .row = row ? row->number : 0},
        .frame = frame,
        .row = row,
        .outer_stand = thread->probe->post->stand,
        .outer_frame = thread->probe->post_frame,
    };
    resume(thread);
}

void openmp_wait_end(struct openmp_thread *thread)
{
    struct openmp_wait *wait = &thread->scope->wait;
    if (!wait->depth || wait->is_last_barrier || --wait->depth)
        return;
    suspend(thread, wait->outer_stand, wait->outer_frame);
    thread->scope->barrier_count += wait->kind == OPENMP_BARRIER;
    if (wait->row)
        wait->row->values[RAW_SUM_COUNT]++;
}

/* A task hangs directly under its region: which thread runs it, and inside which other, is chance.
 */
void openmp_task_begin(struct openmp_thread *thread, const void *task, void *const *boundary)
{
    const struct openmp_scope *outer = thread->scope;
    struct openmp_scope *scope = openmp_push_scope(thread);
    if (!scope)
        return;
    if (outer->wait.depth)
        suspend(thread, (struct spool_stand){0}, NULL);
    scope->task = task;
    scope->region = outer->region;
    scope->seat = NULL;
    scope->part = outer->part;
    scope->team_size = outer->team_size;
    if (scope->region) {
        scope->part.region_row->values[OPENMP_TASK_COUNT]++;
        if (boundary)
            scope->graft = (struct probe_graft){scope->part.body_stack, boundary};
    }
    openmp_enter_scope(thread, scope);
}

void openmp_task_end(struct openmp_thread *thread, const void *task)
{
    if (thread->scope->task != task)
        return;
    openmp_enter_scope(thread, thread->scope->outer);
    if (thread->scope->wait.depth)
        resume(thread);
}
