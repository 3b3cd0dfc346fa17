/* Where threads ran: their bindings and waits for a CPU, and each host's CPUs with their load. */
#include "base/clock.h"
#include "base/cpu_mask.h"
#include "finalize/import.h"

/* /proc/stat counts in hundredths of a second, which a shorter span cannot bear. */
#define LOAD_SPAN_MIN_NS (200 * NS_PER_MS)

enum {
    /* A CPU outside a thread's binding counts as used from this part of its time on. Less is the
     * moment before it was bound, or an MPI library's tour of the CPUs. */
    STRAY_CPU_PART = 20
};

struct reading {
    uint64_t time_ns, idle_ns;
};

struct cpu {
    bool exists, has_topology, granted;
    int32_t core, numa_node, package;
    struct reading first, last; /* of the load; a time of 0 for none */
    uint64_t weight_ns;         /* of the job's samples */
};

struct host {
    VECTOR(struct cpu) cpus; /* by number */
    struct cpu_mask bindings;
    uint64_t own_cpu_ns;
};

struct run {
    VECTOR(struct host) hosts;
    struct map launchers; /* by host and pid */
    VECTOR(uint64_t) launcher_cpu_ns;
    struct map list_numbers;
    struct texts lists; /* each stored once, since most threads share theirs */
};

struct weight {
    uint64_t cpu, weight_ns;
};

struct thread {
    VECTOR(struct weight) weights;
    int64_t last_cpu;
};

struct stream {
    VECTOR(struct thread) threads; /* of a process, from its first */
    struct raw_own_load own_load;  /* of a collector */
    uint64_t missing_cpu_ns;
};

static void deinit_stream(void *state)
{
    struct stream *stream = state;
    vector_for_each (thread, &stream->threads)
        vector_deinit(&thread->weights);
    vector_deinit(&stream->threads);
}

static void deinit_run(void *state)
{
    struct run *run = state;
    vector_for_each (host, &run->hosts)
        vector_deinit(&host->cpus);
    vector_deinit(&run->hosts);
    map_deinit(&run->launchers);
    vector_deinit(&run->launcher_cpu_ns);
    map_deinit(&run->list_numbers);
    vector_deinit(&run->lists);
}

static struct host *host_at(struct import *import, uint32_t number)
{
    struct run *run = IMPORT_STATE(import, placement);
    vector_extend(&run->hosts, (size_t)number + 1);
    return &run->hosts.items[number];
}

/* `number` is below CPU_MASK_BITS. */
static struct cpu *cpu_at(struct host *host, uint64_t number)
{
    vector_extend(&host->cpus, number + 1);
    host->cpus.items[number].exists = true;
    return &host->cpus.items[number];
}

static bool read_topology(struct import_stream *stream, struct span body)
{
    struct raw_topology record;
    uint32_t host;
    if (!raw_get_topology(body, &record))
        return false;
    struct cursor cpus = cursor_over(record.cpus);
    while (cpus.left && import_collector_host(stream, &host)) {
        uint64_t number = cursor_unsigned(&cpus);
        int32_t holders[3];
        for (size_t i = 0; i < LENGTH(holders); i++) {
            int64_t holder = cursor_signed(&cpus);
            holders[i] = holder >= 0 && holder < CPU_MASK_BITS ? (int32_t)holder : -1;
        }
        bool granted = cursor_unsigned(&cpus);
        if (cpus.failed || number >= CPU_MASK_BITS)
            continue;
        struct cpu *cpu = cpu_at(host_at(stream->import, host), number);
        cpu->has_topology = true;
        cpu->granted |= granted;
        cpu->core = holders[0];
        cpu->numa_node = holders[1];
        cpu->package = holders[2];
    }
    return !cpus.failed;
}

static bool read_node_load(struct import_stream *stream, struct span body)
{
    struct raw_node_load record;
    uint32_t host;
    if (!raw_get_node_load(body, &record))
        return false;
    if (!import_collector_host(stream, &host))
        return true;
    stream->import->store.hosts.items[host].memory_bytes = record.memory_bytes;
    struct cursor cpus = cursor_over(record.cpus);
    while (cpus.left) {
        uint64_t number = cursor_unsigned(&cpus);
        struct reading reading = {record.time_ns, cursor_unsigned(&cpus) * NS_PER_US};
        if (cpus.failed || number >= CPU_MASK_BITS)
            continue;
        struct cpu *cpu = cpu_at(host_at(stream->import, host), number);
        if (!cpu->first.time_ns || reading.time_ns < cpu->first.time_ns)
            cpu->first = reading;
        if (reading.time_ns > cpu->last.time_ns)
            cpu->last = reading;
    }
    return !cpus.failed;
}

static bool read_own_load(struct import_stream *stream, struct span body)
{
    struct stream *state = IMPORT_STATE(stream, placement);
    struct raw_own_load record;
    if (!raw_get_own_load(body, &record))
        return false;
    /* A launcher that has died has no clock to read. */
    record.launcher_cpu_ns = MAX(record.launcher_cpu_ns, state->own_load.launcher_cpu_ns);
    state->own_load = record;
    return true;
}

static bool read_collection_end(struct import_stream *stream, struct span body)
{
    struct stream *state = IMPORT_STATE(stream, placement);
    struct raw_collection_end record;
    if (raw_get_collection_end(body, &record))
        state->missing_cpu_ns = record.missing_cpu_ns;
    return true;
}

/* The collectors of a node share their launcher's daemon, whose time counts once. */
static void end_collector(struct import_stream *stream)
{
    struct run *run = IMPORT_STATE(stream->import, placement);
    const struct stream *state = IMPORT_STATE(stream, placement);
    uint32_t host;
    if (!import_collector_host(stream, &host))
        return;
    uint64_t key[] = {host, state->own_load.launcher_pid};
    uint32_t launcher = map_add(&run->launchers, key, sizeof key, NULL);
    vector_extend(&run->launcher_cpu_ns, run->launchers.count);
    uint64_t *counted_ns = &run->launcher_cpu_ns.items[launcher];
    uint64_t added_ns = MAX(state->own_load.launcher_cpu_ns, *counted_ns) - *counted_ns;
    *counted_ns += added_ns;
    host_at(stream->import, host)->own_cpu_ns +=
        state->own_load.cpu_ns + state->missing_cpu_ns + added_ns;
}

static const char *keep_list(struct import *import, const struct cpu_mask *mask)
{
    struct run *run = IMPORT_STATE(import, placement);
    bool added;
    uint32_t number = map_add(&run->list_numbers, mask, sizeof *mask, &added);
    if (added) {
        CLEANUP(buffer_deinit) struct buffer list = {0};
        cpu_mask_add_text(&list, mask);
        vector_push(&run->lists, arena_text(&import->texts, buffer_text(&list)));
    }
    return run->lists.items[number];
}

static void add_weight(struct thread *thread, struct weight added)
{
    vector_for_each (weight, &thread->weights) {
        if (weight->cpu == added.cpu) {
            weight->weight_ns += added.weight_ns;
            return;
        }
    }
    vector_push(&thread->weights, added);
}

static bool read_placement(struct import_stream *stream, struct span body)
{
    struct stream *state = IMPORT_STATE(stream, placement);
    struct raw_placement record;
    if (!raw_get_placement(body, &record))
        return false;
    uint32_t number = import_thread(stream, record.thread);
    struct store_thread *stored = &stream->import->store.threads.items[number];
    struct cpu_mask allowed = cpu_mask_parse(record.allowed_cpus);
    stored->allowed_cpus = keep_list(stream->import, &allowed);
    stored->preemption_known = record.preempted_ns >= 0;
    stored->preempted_ns = (uint64_t)MAX(record.preempted_ns, 0);

    size_t index = number - import_first_thread(stream);
    vector_extend(&state->threads, index + 1);
    state->threads.items[index].last_cpu = record.last_cpu;
    struct cursor weights = cursor_over(record.cpu_weights);
    while (weights.left) {
        struct weight weight = {.cpu = cursor_unsigned(&weights)};
        weight.weight_ns = cursor_unsigned(&weights);
        if (!weights.failed && weight.cpu < CPU_MASK_BITS)
            add_weight(&state->threads.items[index], weight);
    }
    return !weights.failed;
}

static bool read_thread_end(struct import_stream *stream, struct span body)
{
    struct raw_thread_end record;
    if (raw_get_thread_end(body, &record)) {
        uint32_t number = import_thread(stream, record.thread);
        stream->import->store.threads.items[number].cpu_ns = record.cpu_ns;
    }
    return true;
}

static bool read_resources(struct import_stream *stream, struct span body)
{
    struct store_process *process = &stream->import->store.processes.items[stream->process];
    struct raw_resources record;
    if (!raw_get_resources(body, &record))
        return false;
    process->peak_resident_bytes = MAX(process->peak_resident_bytes, record.peak_resident_bytes);
    struct cpu_mask granted = cpu_mask_parse(record.granted_cpus);
    process->granted_cpus = keep_list(stream->import, &granted);
    return true;
}

static void place_thread(struct import *import, struct host *host, const struct thread *thread,
                         struct store_thread *stored)
{
    uint64_t total_ns = 0;
    vector_for_each (weight, &thread->weights)
        total_ns += weight->weight_ns;
    struct cpu_mask allowed = cpu_mask_parse(stored->allowed_cpus);
    struct cpu_mask used = {0};
    vector_for_each (weight, &thread->weights) {
        cpu_at(host, weight->cpu)->weight_ns += weight->weight_ns;
        if (cpu_mask_has(&allowed, weight->cpu) || weight->weight_ns >= total_ns / STRAY_CPU_PART)
            cpu_mask_add(&used, weight->cpu);
    }
    if (!total_ns && cpu_mask_has(&allowed, (uint64_t)thread->last_cpu)) {
        cpu_mask_add(&used, (uint64_t)thread->last_cpu);
        cpu_at(host, (uint64_t)thread->last_cpu)->weight_ns += stored->cpu_ns;
    }
    cpu_mask_join(&host->bindings, &allowed);
    stored->used_cpus = keep_list(import, &used);
    stored->cpu_ns = stored->cpu_ns ? stored->cpu_ns : total_ns;
    /* The kernel also counts the wait before a thread's first instruction. */
    uint64_t life_ns = stored->end_ns - stored->start_ns;
    stored->preempted_ns = MIN(stored->preempted_ns, life_ns - MIN(life_ns, stored->cpu_ns));
}

static void end_survey(struct import_stream *stream)
{
    struct import *import = stream->import;
    const struct stream *state = IMPORT_STATE(stream, placement);
    struct host *host = host_at(import, import->store.processes.items[stream->process].host);
    for (size_t i = 0; i < state->threads.count; i++) {
        struct store_thread *stored = &import->store.threads.items[import_first_thread(stream) + i];
        if (stored->allowed_cpus)
            place_thread(import, host, &state->threads.items[i], stored);
    }
}

static uint64_t busy_ns(const struct cpu *cpu)
{
    uint64_t span_ns = cpu->last.time_ns - cpu->first.time_ns;
    uint64_t idle_ns = MAX(cpu->last.idle_ns, cpu->first.idle_ns) - cpu->first.idle_ns;
    return span_ns - MIN(span_ns, idle_ns);
}

/* The job's time is known exactly in sum, and its samples tell on which CPUs it lies. What they put
 * on a CPU beyond its busy time must lie on the job's others. */
static void share_out_load(const struct host *host, struct store_cpu *stored)
{
    double weights_ns = 0;
    vector_for_each (cpu, &host->cpus)
        weights_ns += (double)cpu->weight_ns;
    double misplaced_ns = (double)host->own_cpu_ns;
    double rest_ns = 0;
    size_t count = 0;
    vector_for_each (cpu, &host->cpus) {
        if (!cpu->exists)
            continue;
        double share = weights_ns > 0 ? (double)cpu->weight_ns / weights_ns : 0;
        struct store_cpu *shared = &stored[count++];
        shared->job_ns = (uint64_t)MIN(share * (double)host->own_cpu_ns, (double)busy_ns(cpu));
        shared->outside_ns = busy_ns(cpu) - MIN(busy_ns(cpu), shared->job_ns);
        misplaced_ns -= (double)shared->job_ns;
        if (cpu_mask_has(&host->bindings, shared->number))
            rest_ns += (double)shared->outside_ns;
    }
    double part = rest_ns > 0 && misplaced_ns > 0 ? MIN(misplaced_ns / rest_ns, 1) : 0;
    for (struct store_cpu *cpu = stored; cpu < stored + count; cpu++) {
        if (!cpu_mask_has(&host->bindings, cpu->number))
            continue;
        uint64_t moved_ns = (uint64_t)(part * (double)MIN(cpu->outside_ns, INT64_MAX));
        cpu->job_ns += moved_ns;
        cpu->outside_ns -= MIN(cpu->outside_ns, moved_ns);
    }
}

static void store_cpus(struct import *import, uint32_t number)
{
    const struct host *host = host_at(import, number);
    struct store *store = &import->store;
    size_t first = store->cpus.count;
    uint64_t span_ns = 0;
    vector_for_each (cpu, &host->cpus) {
        if (!cpu->exists)
            continue;
        struct store_cpu stored = {number, (uint32_t)(cpu - host->cpus.items), -1, -1, -1, true};
        if (cpu->has_topology) {
            stored.core = cpu->core;
            stored.numa_node = cpu->numa_node;
            stored.package = cpu->package;
            /* Each rank may have a cpuset of its own, and the topology was taken in one. */
            stored.available = cpu->granted || cpu_mask_has(&host->bindings, stored.number);
        }
        vector_push(&store->cpus, stored);
        span_ns = MAX(span_ns, cpu->last.time_ns - cpu->first.time_ns);
    }
    if (span_ns < LOAD_SPAN_MIN_NS || !cpu_mask_count(&host->bindings))
        return;
    store->hosts.items[number].load_span_ns = span_ns;
    share_out_load(host, store->cpus.items + first);
}

static void end_run(struct import *import)
{
    for (uint32_t host = 0; host < import->store.hosts.count; host++)
        store_cpus(import, host);
}

const struct import_family import_placement_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_TOPOLOGY, IMPORT_COLLECTORS, read_topology},
            {RAW_NODE_LOAD, IMPORT_COLLECTORS, read_node_load},
            {RAW_OWN_LOAD, IMPORT_COLLECTORS, read_own_load},
            {RAW_COLLECTION_END, IMPORT_COLLECTORS, read_collection_end},
            {RAW_PLACEMENT, IMPORT_SURVEY, read_placement},
            {RAW_THREAD_END, IMPORT_SURVEY, read_thread_end},
            {RAW_RESOURCES, IMPORT_SURVEY, read_resources},
            {0},
        },
    .run_state_bytes = sizeof(struct run),
    .stream_state_bytes = sizeof(struct stream),
    .end_pass = {[IMPORT_COLLECTORS] = end_collector, [IMPORT_SURVEY] = end_survey},
    .end_run = end_run,
    .deinit_stream = deinit_stream,
    .deinit_run = deinit_run,
};
