/* CPU time. Samples tell where it went and the kernel's clocks tell how much there was, so the
 * survey sums each thread's samples, and the second pass scales them to its clock. Time that no
 * sample can speak for goes to a marker, so that the total is still the kernel's. */
#include "base/clock.h"
#include "base/memory.h"
#include "finalize/import.h"

/* No true CPU time comes near it, and below it a double converts back safely. */
#define CPU_MAX_NS (UINT64_C(1) << 62)

/* Samples are stretched to twice their weight and this much more at most. */
#define STRETCH_SLACK_NS (100 * NS_PER_MS)

struct thread {
    uint64_t weight_ns, clock_ns; /* the second is 0 if unknown */
    uint64_t batches_left;
    uint64_t unspent_ns;
    double scale;
    struct store_track *track; /* only from its first fact to its last */
};

struct cpu {
    VECTOR(struct thread) threads; /* from the stream's first */
    struct raw_sample_list samples;
    uint64_t startup_ns, unseen_ns, sampling_ns;
    uint64_t sample_count;
    bool timeline_ended;
};

struct run {
    uint64_t sampling_ns, sample_count; /* of the streams that tell their cost */
};

static void deinit_stream(void *state)
{
    struct cpu *cpu = state;
    vector_deinit(&cpu->threads);
    vector_deinit(&cpu->samples);
}

static struct thread *thread_at(struct import_stream *stream, uint32_t number)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    size_t index = number - import_first_thread(stream);
    vector_extend(&cpu->threads, index + 1);
    return &cpu->threads.items[index];
}

static bool survey_process(struct import_stream *stream, struct span body)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    struct raw_process record;
    if (!raw_get_process(body, &record))
        return false;
    cpu->startup_ns = MIN(record.startup_cpu_ns, CPU_MAX_NS);
    return true;
}

static bool survey_process_end(struct import_stream *stream, struct span body)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    struct raw_process_end record;
    if (!raw_get_process_end(body, &record))
        return false;
    cpu->unseen_ns = MIN(record.unsampled_cpu_ns, CPU_MAX_NS);
    cpu->sampling_ns = record.sampling_ns;
    return true;
}

static bool survey_thread_end(struct import_stream *stream, struct span body)
{
    struct raw_thread_end record;
    if (!raw_get_thread_end(body, &record))
        return false;
    thread_at(stream, import_thread(stream, record.thread))->clock_ns =
        MIN(record.cpu_ns, CPU_MAX_NS);
    return true;
}

static bool unpack(struct cpu *cpu, struct span body, struct raw_samples *record)
{
    return raw_get_samples(body, record) && raw_unpack_samples(record->packed, &cpu->samples);
}

static bool survey_samples(struct import_stream *stream, struct span body)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    struct raw_samples record;
    if (!unpack(cpu, body, &record))
        return false;
    struct thread *thread = thread_at(stream, import_thread(stream, record.thread));
    thread->batches_left++;
    vector_for_each (sample, &cpu->samples)
        thread->weight_ns = MIN(thread->weight_ns + MIN(sample->weight_ns, CPU_MAX_NS), CPU_MAX_NS);

    struct store_run *run = &stream->import->store.run;
    if (!record.untimed) {
        run->timeline_window_ns = MAX(run->timeline_window_ns, record.window_ns);
    } else if (cpu->samples.count) {
        uint64_t end_ns = MAX(import_time_ns(stream, cpu->samples.items[0].time_ns), 1);
        run->timeline_end_ns = run->timeline_end_ns ? MIN(run->timeline_end_ns, end_ns) : end_ns;
        cpu->timeline_ended = true;
    }
    return true;
}

/* What a thread's samples are to add up to. Where many are missing, stretching the rest over the
 * whole clock would blame code that may not have run then. */
static uint64_t sampled_ns(const struct import_stream *stream, const struct thread *thread)
{
    if (!thread->clock_ns || !thread->weight_ns)
        return thread->weight_ns;
    if (stream->lacks_records || thread->clock_ns > 2 * thread->weight_ns + STRETCH_SLACK_NS)
        return MIN(thread->weight_ns, thread->clock_ns);
    return thread->clock_ns;
}

static void begin_measuring(struct import_stream *stream)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    vector_for_each (thread, &cpu->threads) {
        thread->unspent_ns = sampled_ns(stream, thread);
        thread->scale = (double)thread->unspent_ns / (double)MAX(thread->weight_ns, 1);
        /* From here on, the part of the clock that the samples leave over. */
        thread->clock_ns -= MIN(thread->clock_ns, thread->unspent_ns);
        stream->import->store.run.sampled_cpu_ns += thread->unspent_ns;
    }
}

static void add_fact(struct import *import, struct thread *thread, const struct store_fact *fact,
                     bool timed)
{
    if (!import->writer)
        return;
    if (!thread->track) {
        thread->track = memory_alloc(1, sizeof *thread->track);
        *thread->track = (struct store_track){STORE_CPU, fact->thread};
    }
    store_track_add(import->writer, thread->track, fact, timed);
}

static void close_track(struct import *import, struct thread *thread)
{
    if (thread->track)
        store_track_close(import->writer, thread->track);
    free(thread->track);
    thread->track = NULL;
}

static void add_marker(struct import_stream *stream, uint32_t number, enum paths_marker marker,
                       uint64_t cpu_ns)
{
    struct import *import = stream->import;
    const struct cpu *cpu = IMPORT_STATE(stream, cpu);
    const struct store_thread *stored = &import->store.threads.items[number];
    bool at_start = marker == PATHS_PROGRAM_STARTUP;
    struct store_fact fact = {at_start ? stored->start_ns : stored->end_ns, number,
                              paths_marker(&import->paths, 0, marker),
                              .values[STORE_CPU_NS] = cpu_ns};
    add_fact(import, thread_at(stream, number), &fact, at_start || !cpu->timeline_ended);
}

/* Writes the time that comes before a thread's samples. */
static void begin_thread(struct import_stream *stream, uint32_t number)
{
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    if (!cpu->startup_ns || number != import_first_thread(stream))
        return;
    add_marker(stream, number, PATHS_PROGRAM_STARTUP, cpu->startup_ns);
    cpu->startup_ns = 0;
}

/* Does nothing the second time. */
static void end_thread(struct import_stream *stream, uint32_t number)
{
    begin_thread(stream, number);
    struct thread *thread = thread_at(stream, number);
    if (thread->clock_ns)
        add_marker(stream, number, PATHS_UNSAMPLED, thread->clock_ns);
    thread->clock_ns = 0;
    close_track(stream->import, thread);
}

static bool measure_samples(struct import_stream *stream, struct span body)
{
    struct import *import = stream->import;
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    struct raw_samples record;
    if (!unpack(cpu, body, &record))
        return false;
    uint32_t number = import_thread(stream, record.thread);
    begin_thread(stream, number);
    struct thread *thread = thread_at(stream, number);
    bool last_batch = --thread->batches_left == 0;

    vector_for_each (sample, &cpu->samples) {
        double scaled_ns = (double)MIN(sample->weight_ns, CPU_MAX_NS) * thread->scale;
        /* The last sample takes what rounding left, so that the sum is exact. */
        bool takes_rest = last_batch && sample == vector_last(&cpu->samples);
        uint64_t cpu_ns =
            takes_rest ? thread->unspent_ns : MIN((uint64_t)scaled_ns, thread->unspent_ns);
        thread->unspent_ns -= cpu_ns;
        struct import_stack stack = import_sampled_stack(stream, sample->stack, sample->ending);
        struct store_fact fact = {
            import_time_ns(stream, sample->time_ns), number, stack.number,
            .values = {[STORE_CPU_NS] = cpu_ns, [STORE_CPU_SAMPLES] = sample->count}};
        add_fact(import, thread, &fact, !record.untimed);
        cpu->sample_count += sample->count;
        import->store.run.complete_stack_count += stack.complete ? sample->count : 0;
    }
    if (last_batch)
        end_thread(stream, number);
    return true;
}

static void end_measuring(struct import_stream *stream)
{
    struct import *import = stream->import;
    struct cpu *cpu = IMPORT_STATE(stream, cpu);
    uint32_t first = import_first_thread(stream);
    if (cpu->startup_ns && import->store.threads.count == first)
        import_unseen_thread(stream, import->store.processes.items[stream->process].name);
    for (uint32_t number = first; number < import->store.threads.count; number++)
        end_thread(stream, number);
    if (cpu->unseen_ns) {
        uint32_t number = import_unseen_thread(stream, "[Unsampled threads]");
        add_marker(stream, number, PATHS_UNSAMPLED_THREADS, cpu->unseen_ns);
        end_thread(stream, number);
    }

    struct run *run = IMPORT_STATE(import, cpu);
    import->store.run.sample_count += cpu->sample_count;
    run->sampling_ns += cpu->sampling_ns;
    run->sample_count += cpu->sampling_ns ? cpu->sample_count : 0;
}

static void end_run(struct import *import)
{
    const struct run *run = IMPORT_STATE(import, cpu);
    struct store_run *stored = &import->store.run;
    stored->sample_cost_ns = run->sample_count ? run->sampling_ns / run->sample_count : 0;
    if (stored->timeline_end_ns)
        import_note(import,
                    "The data limit was reached after %.1fs. Totals cover the whole run, but time "
                    "filters see nothing later. Collect with a larger -data-limit.",
                    (double)stored->timeline_end_ns / 1e9);
}

const struct import_family import_cpu_family = {
    .handlers =
        (const struct import_handler[]){
            {RAW_PROCESS, IMPORT_SURVEY, survey_process},
            {RAW_PROCESS_END, IMPORT_SURVEY, survey_process_end},
            {RAW_THREAD_END, IMPORT_SURVEY, survey_thread_end},
            {RAW_SAMPLES, IMPORT_SURVEY, survey_samples},
            {RAW_SAMPLES, IMPORT_MEASURE, measure_samples},
            {0},
        },
    .run_state_bytes = sizeof(struct run),
    .stream_state_bytes = sizeof(struct cpu),
    .begin_pass = {[IMPORT_MEASURE] = begin_measuring},
    .end_pass = {[IMPORT_MEASURE] = end_measuring},
    .end_run = end_run,
    .deinit_stream = deinit_stream,
};
