#include "collect/image_placement.h"

#include <stdio.h>

#include "base/procfs.h"
#include "collect/image.h"
#include "machine/rank.h"

enum {
    /* A window is this part of the time run so far, which bounds the size of a long run. */
    WINDOWS_PER_RUN = 16
};

static void add_weight(struct image_weights *weights, uint32_t key, uint64_t weight_ns)
{
    vector_for_each (weight, weights) {
        if (weight->key == key) {
            weight->weight_ns += weight_ns;
            return;
        }
    }
    vector_push(weights, (struct image_weight){key, weight_ns});
}

void image_placement_add_binding(struct image *image, struct image_thread_placement *placement,
                                 const struct cpu_mask *allowed)
{
    placement->binding = 1 + map_add(&image->placement.bindings, allowed, sizeof *allowed, NULL);
    placement->told = false;
}

static void add_run_delay(struct image_thread_placement *placement, uint64_t run_delay_ns)
{
    placement->run_delay_ns = MAX(placement->run_delay_ns, run_delay_ns);
    placement->has_run_delay = true;
    placement->told = false;
}

void image_placement_add_schedule(struct image_thread_placement *placement,
                                  const struct spool_schedule *schedule)
{
    if (schedule->is_start)
        placement->start_delay_ns = schedule->run_delay_ns;
    else if (schedule->has_run_delay)
        add_run_delay(placement, schedule->run_delay_ns);
    if (schedule->cpu < CPU_MASK_BITS)
        placement->last_cpu = schedule->cpu + 1;
    placement->told = false;
}

void image_placement_add_sample(struct image_thread_placement *placement,
                                const struct spool_sample *sample)
{
    add_weight(&placement->bindings, placement->binding, sample->weight_ns);
    if (sample->cpu < CPU_MASK_BITS)
        add_weight(&placement->cpus, sample->cpu, sample->weight_ns);
    placement->polled = placement->told = false;
}

static void poll_thread(struct image *image, struct image_thread_placement *placement)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", image->pid, placement->tid);
    placement->polled = true;
    uint64_t run_delay_ns;
    /* Without the file, the number may be of another PID namespace, and name a stranger here. */
    if (!procfs_read_run_delay(path, &run_delay_ns))
        return;
    add_run_delay(placement, run_delay_ns);
    /* A thread with samples tells of its binding itself, in order with them. */
    struct cpu_mask allowed;
    if (!placement->bindings.count && cpu_mask_of_thread(placement->tid, &allowed))
        image_placement_add_binding(image, placement, &allowed);
}

void image_placement_poll(struct image *image)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", image->pid);
    uint64_t peak_bytes = procfs_read_peak_resident_bytes(path);
    /* After an exec, /proc tells of the next image. */
    if (image->spool.header->ending)
        return;
    image->placement.peak_resident_bytes = MAX(image->placement.peak_resident_bytes, peak_bytes);
    vector_for_each (thread, &image->threads) {
        if (!thread->ended && !thread->placement.polled && thread->placement.tid > 0)
            poll_thread(image, &thread->placement);
    }
}

/* Empty for binding 0. */
static struct cpu_mask binding_at(const struct image *image, uint32_t binding)
{
    struct cpu_mask mask = {0};
    if (binding)
        memcpy(&mask, map_key(&image->placement.bindings, binding - 1).data, sizeof mask);
    return mask;
}

static void add_longest_binding(struct buffer *list, const struct image *image,
                                const struct image_thread_placement *placement)
{
    struct image_weight longest = {placement->binding};
    vector_for_each (binding, &placement->bindings) {
        if (binding->weight_ns > longest.weight_ns)
            longest = *binding;
    }
    struct cpu_mask allowed = binding_at(image, longest.key);
    cpu_mask_add_text(list, &allowed);
}

static void put_thread(struct image *image, struct image_thread *thread)
{
    struct image_thread_placement *placement = &thread->placement;
    CLEANUP(buffer_deinit) struct buffer allowed = {0};
    CLEANUP(buffer_deinit) struct buffer weights = {0};
    add_longest_binding(&allowed, image, placement);
    vector_for_each (cpu, &placement->cpus) {
        buffer_add_unsigned(&weights, cpu->key);
        buffer_add_unsigned(&weights, cpu->weight_ns);
    }
    vector_deinit(&placement->cpus);
    placement->told = true;

    uint64_t delay_ns = MAX(placement->run_delay_ns, placement->start_delay_ns);
    struct raw_placement record = {
        .thread = (uint64_t)(thread - image->threads.items) + 1,
        .allowed_cpus = buffer_text(&allowed),
        .last_cpu = placement->last_cpu - 1,
        .preempted_ns = -1,
        .cpu_weights = buffer_span(&weights),
    };
    if (placement->has_run_delay)
        record.preempted_ns =
            (int64_t)image_unpaused_ns(thread, delay_ns - placement->start_delay_ns);
    raw_put_placement(&image->stream.records, &record);
}

/* A process was granted our own binding, unless a launcher stands between it and us. */
static void put_resources(struct image *image)
{
    const struct image_placement *placement = &image->placement;
    struct cpu_mask granted;
    if (image->role.place.rank >= 0 && machine_find_rank(environ).rank < 0)
        granted = binding_at(image, MIN(placement->bindings.count, 1));
    else
        cpu_mask_of_thread(0, &granted);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    cpu_mask_add_text(&list, &granted);
    raw_put_resources(&image->stream.records,
                      &(struct raw_resources){placement->peak_resident_bytes, buffer_text(&list)});
}

void image_placement_put(struct image *image, uint64_t now_ns, bool last)
{
    struct image_placement *placement = &image->placement;
    uint64_t told_by_runtime_bytes = image->spool.header->peak_resident_bytes;
    placement->peak_resident_bytes = MAX(placement->peak_resident_bytes, told_by_runtime_bytes);
    if (!last && now_ns - placement->told_ns < (now_ns - image->start_ns) / WINDOWS_PER_RUN)
        return;
    placement->told_ns = now_ns;
    vector_for_each (thread, &image->threads) {
        if (!thread->placement.told)
            put_thread(image, thread);
    }
    put_resources(image);
}

void image_placement_deinit(struct image *image)
{
    vector_for_each (thread, &image->threads) {
        vector_deinit(&thread->placement.bindings);
        vector_deinit(&thread->placement.cpus);
    }
    map_deinit(&image->placement.bindings);
}
