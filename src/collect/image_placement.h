/* Where an image's threads may run and did run, how long they waited for a CPU, and the image's
 * peak of memory. The runtime tells all of it when things end in order. For a process that is
 * killed, /proc is read from outside at every flush. */
#pragma once

#include "base/map.h"
#include "raw/spool.h"

struct image;

struct image_weight {
    uint32_t key;
    uint64_t weight_ns;
};

struct image_weights VECTOR_OF(struct image_weight);

struct image_thread_placement {
    pid_t tid;
    uint32_t binding;              /* the present one: 1 + its number in `bindings`, or 0 */
    struct image_weights bindings; /* the samples under each */
    struct image_weights cpus;     /* the samples on each, that are not yet in the stream */
    uint16_t last_cpu;             /* 1 + where it was last seen, or 0 */
    uint64_t start_delay_ns, run_delay_ns;
    bool has_run_delay;
    bool polled, told; /* since it was last heard of */
};

struct image_placement {
    struct map bindings; /* of struct cpu_mask */
    uint64_t peak_resident_bytes;
    uint64_t told_ns;
};

void image_placement_add_binding(struct image *image, struct image_thread_placement *placement,
                                 const struct cpu_mask *allowed);
void image_placement_add_schedule(struct image_thread_placement *placement,
                                  const struct spool_schedule *schedule);
void image_placement_add_sample(struct image_thread_placement *placement,
                                const struct spool_sample *sample);

/* Looks at a process that is alive. */
void image_placement_poll(struct image *image);

/* Puts what is new into the stream, if a window has passed or this is the last. */
void image_placement_put(struct image *image, uint64_t now_ns, bool last);

void image_placement_deinit(struct image *image);
