/* Where every region begins and ends, for its master and for each member of its team. */
#include "base/macros.h"
#include "runtime/core/probe_events.h"
#include "runtime/probes/openmp/model.h"
#include "runtime/probes/openmp/trace.h"

_Static_assert(sizeof(struct openmp_seat) == 64, "a seat is a cache line");

static void find_rows(struct openmp_thread *thread, struct openmp_part *part)
{
    struct probe_thread *probe = thread->probe;
    struct openmp_labels *barrier = &openmp_labels[OPENMP_BARRIER];
    uint32_t key = part->body ? probe_address_stack(0, part->body) : 0;
    part->body_key = key ? key : part->stack;
    part->body_stack = key ? probe_address_stack(part->stack, part->body) : part->stack;
    part->barrier_stack = probe_label_stack(part->body_stack, &barrier->frame);
    part->region_row = part->team_row = part->barrier_row = &thread->spare_row;
    if (part->counted) {
        part->region_row =
            probe_row(probe, RAW_SUMS_OPENMP_REGIONS, part->stack, key, part->nested, 0);
        part->team_row =
            probe_row(probe, RAW_SUMS_OPENMP_MEMBERS, part->stack, key, part->nested, 0);
        part->barrier_row =
            probe_row(probe, RAW_SUMS_WAITS, part->body_stack, probe_label_stack(0, &barrier->kind),
                      part->body_key, part->body_stack);
    }
    part->team_row_number = part->team_row->number;
    part->barrier_row_number = part->barrier_row->number;
}

static const struct openmp_part *part_in(struct openmp_thread *thread,
                                         const struct openmp_region *region)
{
    size_t slot = (region->stack >> RAW_ENDING_BITS) % OPENMP_KNOWN_REGIONS;
    struct openmp_part *part = &thread->parts[slot];
    if (part->stack != region->stack || part->body != region->body ||
        part->nested != region->nested || part->counted != region->counted ||
        part->generation != thread->generation) {
        *part = (struct openmp_part){region->body, region->stack, thread->generation,
                                     region->nested, region->counted};
        find_rows(thread, part);
    }
    return part;
}

/* NULL if there is no room. */
static struct openmp_seat *seat_at(struct openmp_region *region, uint32_t index)
{
    if (index >= OPENMP_BENCHES * OPENMP_BENCH_SEATS)
        return NULL;
    struct openmp_seat *_Atomic *place = &region->seats[index / OPENMP_BENCH_SEATS];
    struct openmp_seat *bench = *place;
    if (!bench) {
        struct openmp_seat *fresh = probe_alloc(OPENMP_BENCH_SEATS * sizeof *fresh);
        if (atomic_compare_exchange_strong(place, &bench, fresh))
            bench = fresh;
    }
    return bench ? &bench[index % OPENMP_BENCH_SEATS] : NULL;
}

struct openmp_region *openmp_open(struct openmp_thread *thread, struct probe_caller caller,
                                  void (*body)(void *))
{
    struct probe_thread *probe = thread->probe;
    struct openmp_region *outer = thread->region;
    struct openmp_region *_Atomic *place = outer ? &outer->inner : &thread->first_region;
    if (!*place)
        *place = probe_alloc(sizeof **place);
    struct openmp_region *region = *place;
    if (!region)
        return NULL;
    const struct probe_site *site = probe_site(probe, &openmp_labels[OPENMP_FORK].frame, caller);
    region->body = body;
    region->stack = site->stack;
    region->instance++;
    region->nested = thread->scope->region != NULL;
    region->counted = probe_thread() != NULL;
    region->run = openmp_trace_new_run(thread);
    region->outer = outer;
    region->opened_in = thread->scope;
    region->size = 0;
    region->outer_stand = probe->post->stand;
    region->outer_frame = probe->post_frame;
    thread->region = region;

    probe_stand(probe, (struct spool_stand){.stack = site->inside}, NULL);
    probe->first_stand_of_new_threads = thread->idle_stack;
    struct spool_row *row = part_in(thread, region)->region_row;
    row->values[RAW_SUM_COUNT]++;
    region->start_ns = probe_now_ns(probe);
    if (!outer)
        probe_set_span(thread->region_span, region->start_ns, row->number);
    return region;
}

void openmp_join(struct openmp_thread *thread, struct openmp_region *region, uint32_t index,
                 uint32_t team_size, void *const *boundary)
{
    struct probe_thread *probe = thread->probe;
    if (index) {
        thread->scope = &thread->root; /* nothing tells a worker that its last region is over */
        if (probe->post->parting.stack)
            probe_log_parting(probe);
    } else {
        region->size = team_size;
        probe->first_stand_of_new_threads = 0;
    }
    bool in_team = thread->scope->region != NULL;
    struct openmp_scope *scope = openmp_push_scope(thread);
    if (scope) {
        scope->region = region;
        scope->part = *part_in(thread, region);
        scope->team_size = MAX(team_size, 1U);
        scope->seat = seat_at(region, index);
        if (boundary)
            scope->graft = (struct probe_graft){region->stack, boundary};
        openmp_enter_scope(thread, scope);
    }
    if (scope && scope->seat) {
        const struct openmp_part *part = &scope->part;
        *scope->seat = (struct openmp_seat){
            .instance = region->instance,
            .team_row_number = part->team_row_number,
            .joined_ns = probe_now_ns(probe),
            .region_row = part->region_row,
            .team_row = part->team_row,
            .barrier_row = part->barrier_row,
            .post = probe->post,
            .span = in_team ? NULL : thread->team_span,
        };
        if (!in_team)
            probe_set_span(thread->team_span, region->start_ns, part->team_row_number);
        scope->run = region->run;
        scope->barrier_count = 0;
        if (scope->run)
            openmp_trace_join(thread, index);
    }
    probe_stand(probe, (struct spool_stand){0}, NULL);
}

void openmp_arrive(struct openmp_thread *thread)
{
    struct openmp_scope *scope = thread->scope;
    if (!scope->region || scope->task || scope->wait.depth)
        return;
    uint64_t now_ns = probe_now_ns(thread->probe);
    struct openmp_wait *wait = &scope->wait;
    wait->depth = 1;
    wait->kind = OPENMP_BARRIER;
    wait->is_last_barrier = true;
    wait->stand =
        (struct spool_stand){now_ns, scope->part.barrier_stack, scope->part.barrier_row_number};
    wait->frame = NULL;
    wait->row = scope->part.barrier_row;
    if (!scope->seat)
        wait->stand.row = 0;
    else
        scope->seat->waiting_since_ns = now_ns;
    probe_stand(thread->probe, wait->stand, NULL);
    if (scope->run)
        openmp_trace_enter_barrier(thread);
    /* The boundary may be gone before a worker next hears from the runtime. */
    scope->graft.stack = thread->probe->graft.stack = 0;
}

/* The member is parked or gone. Its post and span may even serve a new thread, which has other
 * rows. */
static void dismiss(const struct openmp_seat *seat, const struct openmp_region *region,
                    uint64_t end_ns, const struct openmp_thread *master)
{
    volatile struct spool_stand *stand = &seat->post->stand;
    if (stand->row == seat->barrier_row->number && stand->since_ns == seat->waiting_since_ns) {
        stand->row = 0;
        stand->stack = master->idle_stack;
        if (region->run && seat->post != master->probe->post)
            seat->post->parting.time_ns = end_ns;
    }
    if (seat->span && seat->span->stand.row == seat->team_row_number)
        probe_set_span(seat->span, 0, 0);
    atomic_thread_fence(memory_order_release);

    bool waited = seat->waiting_since_ns && region->size > 1;
    uint64_t wait_ns = waited ? openmp_since_ns(seat->waiting_since_ns, end_ns) : 0;
    uint64_t late_ns = openmp_since_ns(region->start_ns, seat->joined_ns);
    seat->barrier_row->values[RAW_SUM_TIME_NS] += wait_ns;
    seat->barrier_row->values[RAW_SUM_COUNT] += waited;
    seat->region_row->values[OPENMP_IMBALANCE_NS] += wait_ns;
    seat->region_row->values[OPENMP_GAIN_NS] += (wait_ns + late_ns) / region->size;
    seat->team_row->values[RAW_SUM_TIME_NS] += seat->span ? end_ns - region->start_ns : 0;
    seat->team_row->values[RAW_SUM_COUNT]++;
    seat->team_row->values[OPENMP_LATE_NS] += late_ns;
}

void openmp_close(struct openmp_thread *thread)
{
    struct openmp_region *region = thread->region;
    if (!region)
        return;
    uint64_t end_ns = MAX(probe_now_ns(thread->probe), region->start_ns);
    for (uint32_t index = 0; index < region->size; index++) {
        const struct openmp_seat *seat = seat_at(region, index);
        if (seat && seat->instance == region->instance)
            dismiss(seat, region, end_ns, thread);
    }
    if (thread->scope->run && thread->scope->region == region)
        openmp_trace_close(thread, end_ns);
    if (!region->outer)
        probe_set_span(thread->region_span, 0, 0);
    atomic_thread_fence(memory_order_release);
    part_in(thread, region)->region_row->values[RAW_SUM_TIME_NS] += end_ns - region->start_ns;

    atomic_store_explicit(&region->opener, NULL, memory_order_relaxed);
    thread->region = region->outer;
    thread->probe->first_stand_of_new_threads = 0;
    openmp_enter_scope(thread, region->opened_in);
    probe_stand(thread->probe, region->outer_stand, region->outer_frame);
}

void openmp_count_unmeasured(struct openmp_thread *thread, struct probe_caller caller,
                             void (*body)(void *))
{
    struct probe_thread *probe = probe_thread();
    if (!probe)
        return;
    struct probe_site *site = probe_site(thread->probe, &openmp_labels[OPENMP_FORK].frame, caller);
    uint32_t key = probe_address_stack(0, body);
    probe_site_row(probe, site, RAW_SUMS_OPENMP_REGIONS, key, OPENMP_UNMEASURED, 0)
        ->values[RAW_SUM_COUNT]++;
}
