#include "runtime/core/placement.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

/* A thread that was off its CPU for less is spared the reading of a file, which would cost it
 * about as much as its creation. */
#define OFF_CPU_MIN_NS NS_PER_MS

enum {
    SAMPLES_PER_MEMORY_CHECK = 4
};

static bool has_run_delays;
static uint64_t inherited_peak_bytes;

static uint16_t current_cpu(void)
{
    int cpu = sched_getcpu();
    return cpu < 0 || cpu >= CPU_MASK_BITS ? SPOOL_NO_CPU : (uint16_t)cpu;
}

/* Cheap, but it lives on across exec: a shell started by a large program has that one's peak. */
static uint64_t kernel_peak_bytes(void)
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}

static bool record_binding(struct writer *writer, const struct thread *thread,
                           const struct cpu_mask *allowed)
{
    struct spool_binding record = {WRITER_RECORD(SPOOL_BINDING, record, thread->number), *allowed};
    return writer_add(writer, &record.record);
}

static void check_binding(struct thread *thread)
{
    struct cpu_mask allowed;
    if (cpu_mask_of_thread(0, &allowed) &&
        memcmp(&allowed, &thread->placement.allowed, sizeof allowed) != 0 &&
        record_binding(&thread->writer, thread, &allowed))
        thread->placement.allowed = allowed;
}

static bool read_run_delay(pid_t tid, uint64_t *delay_ns)
{
    char room[PROCFS_THREAD_PATH_BYTES];
    return procfs_read_run_delay(procfs_thread_path(room, tid, "schedstat"), delay_ns);
}

void placement_begin(struct thread *thread, bool first_of_image)
{
    struct spool_schedule record = {WRITER_RECORD(SPOOL_SCHEDULE, record, thread->number)};
    thread->placement = (struct placement){.start_ns = record.record.time_ns};
    check_binding(thread);
    record.cpu = current_cpu();
    record.is_start = true;
    if (first_of_image) {
        has_run_delays = read_run_delay(thread->tid, &record.run_delay_ns);
        inherited_peak_bytes = kernel_peak_bytes();
    }
    writer_add(&thread->writer, &record.record);
}

static void record_schedule(struct writer *writer, const struct thread *thread, pid_t tid,
                            uint16_t cpu)
{
    struct spool_schedule record = {WRITER_RECORD(SPOOL_SCHEDULE, record, thread->number)};
    uint64_t cpu_ns = clock_read_ns(clock_of_thread(tid, CLOCK_PART_EXACT)) - thread->start_cpu_ns;
    bool waited = record.record.time_ns - thread->placement.start_ns > cpu_ns + OFF_CPU_MIN_NS;
    record.cpu = cpu;
    record.has_run_delay = has_run_delays && (!waited || read_run_delay(tid, &record.run_delay_ns));
    writer_add(writer, &record.record);
}

void placement_end(struct thread *thread)
{
    check_binding(thread);
    record_schedule(&thread->writer, thread, thread->tid, current_cpu());
}

void placement_save(struct writer *writer, const struct thread *thread, pid_t tid)
{
    struct cpu_mask allowed;
    if (cpu_mask_of_thread(tid, &allowed))
        record_binding(writer, thread, &allowed);
    record_schedule(writer, thread, tid, thread == thread_current ? current_cpu() : SPOOL_NO_CPU);
}

static void raise_peak(uint64_t peak_bytes)
{
    struct spool_header *header = process.spool.header;
    header->peak_resident_bytes = MAX(header->peak_resident_bytes, peak_bytes);
}

static bool check_peak_memory(void)
{
    uint64_t peak_bytes = kernel_peak_bytes();
    bool is_ours = peak_bytes > inherited_peak_bytes;
    if (is_ours)
        raise_peak(peak_bytes);
    return is_ours;
}

void placement_save_peak_memory(void)
{
    if (!check_peak_memory())
        raise_peak(procfs_read_peak_resident_bytes("/proc/thread-self/status"));
}

uint16_t placement_sample(struct thread *thread)
{
    check_binding(thread);
    if (thread->sampler.sample_count % SAMPLES_PER_MEMORY_CHECK == 0)
        check_peak_memory();
    return current_cpu();
}
