#include "runtime/probes/openmp/trace.h"

#include "runtime/core/probe_events.h"

uint64_t openmp_trace_new_run(const struct openmp_thread *thread)
{
    static _Atomic uint64_t runs;
    return probe_is_tracing(thread->probe) && probe_thread() ? ++runs : 0;
}

static void enter(const struct openmp_thread *thread, enum raw_region region, uint32_t stack,
                  uint64_t time_ns)
{
    uint64_t instance = thread->scope->run + thread->scope->barrier_count;
    if (probe_is_tracing(thread->probe))
        PROBE_LOG(thread->probe, ENTER, time_ns, stack, .enter = {region, instance});
}

static void leave(const struct openmp_thread *thread, enum raw_region region, uint32_t stack,
                  uint64_t time_ns)
{
    if (probe_is_tracing(thread->probe))
        PROBE_LOG(thread->probe, LEAVE, time_ns, stack, .leave = {region});
}

/* The master's share includes the fork. */
void openmp_trace_join(struct openmp_thread *thread, uint32_t index)
{
    const struct openmp_scope *scope = thread->scope;
    enter(thread, RAW_REGION_PARALLEL, scope->part.body_stack,
          index ? scope->seat->joined_ns : scope->region->start_ns);
    if (index)
        thread->probe->post->parting = (struct spool_parting){.stack = scope->part.body_stack};
}

static bool waits_for_team(const struct openmp_scope *scope)
{
    const struct openmp_wait *wait = &scope->wait;
    return wait->kind == OPENMP_BARRIER && wait->row && scope->team_size > 1;
}

/* Whether the thread is a worker in its last barrier, whose end only the master sees. */
static bool ends_by_parting(const struct openmp_thread *thread)
{
    return thread->scope->wait.is_last_barrier && thread->scope->region != thread->region;
}

void openmp_trace_enter_barrier(struct openmp_thread *thread)
{
    const struct openmp_wait *wait = &thread->scope->wait;
    if (!waits_for_team(thread->scope))
        return;
    enter(thread, RAW_REGION_BARRIER, wait->stand.stack, wait->stand.since_ns);
    if (ends_by_parting(thread))
        thread->probe->post->parting.barrier_stack = wait->stand.stack;
}

void openmp_trace_leave_barrier(struct openmp_thread *thread, uint64_t time_ns)
{
    if (!waits_for_team(thread->scope))
        return;
    if (ends_by_parting(thread))
        thread->probe->post->parting.barrier_stack = 0;
    leave(thread, RAW_REGION_BARRIER, thread->scope->wait.stand.stack, time_ns);
}

void openmp_trace_close(struct openmp_thread *thread, uint64_t end_ns)
{
    if (thread->scope->wait.depth)
        openmp_trace_leave_barrier(thread, end_ns);
    leave(thread, RAW_REGION_PARALLEL, thread->scope->part.body_stack, end_ns);
}
