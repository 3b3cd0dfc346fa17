/* Watches the node beside the job: what its CPUs are, and how busy.
 *
 * The kernel's counts of CPU time only grow, so the earliest and the latest reading on a node give
 * the load over the whole job, whichever collectors took them. Every collector reads at its start
 * and end, and tells its own share of the time. One collector on each node, the keeper, also reads
 * in between, in case all are killed, and has the topology taken. */
#pragma once

#include "collect/images.h"

struct monitor {
    struct images *images;      /* NULL until it is started */
    const char *topology_maker; /* the helper program, or NULL */
    int keeper_claim;           /* -1 unless this is the keeper */
    pid_t helper_pid;           /* 0 before it is started, -1 after it has ended */
    int helper_output;
    pid_t launcher_pid;
    uint64_t start_ns, next_ns;
    uint64_t start_cpu_ns, launcher_start_cpu_ns;
};

/* `under_launcher` tells that our parent works for the job. Nothing here fails: what cannot be
 * measured is left out, and reports say so. */
void monitor_start(struct monitor *monitor, struct images *images, const char *topology_maker,
                   bool under_launcher);
void monitor_poll(struct monitor *monitor, uint64_t now_ns);

/* Call it after the images are finished. */
void monitor_finish(struct monitor *monitor, uint64_t end_ns);
void monitor_deinit(struct monitor *monitor);
