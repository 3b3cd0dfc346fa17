/* The regions that a program marks, behind raw/annotations.h. They are summed like a probe's calls,
 * and those that are open tag the thread's stacks: see stacks_tag. */
#pragma once

#include "runtime/core/stacks.h"

struct tasks_name;

struct tasks_region {
    const struct tasks_name *name;
    struct spool_row *row; /* NULL if it began in a pause */
    uint64_t start_ns;
    uint32_t outer_tags;
    bool is_timed; /* false too inside a region of the same name, which has its time */
};

/* Of one thread. */
struct tasks {
    size_t depth; /* those past STACKS_TAGS_MAX are only counted */
    const struct tasks_name *thread_name;
    uint32_t image; /* process.image, as of the spans */
    struct tasks_region regions[STACKS_TAGS_MAX];
    struct spool_post *spans[STACKS_TAGS_MAX];
};

/* For the thread's end: stops the clocks of the regions that it left open. */
void tasks_leave_thread(void);
