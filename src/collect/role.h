/* What a process is to a parallel job: a rank, a part of its launcher, or neither. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "machine/rank.h"

struct role {
    struct machine_rank place;
    bool of_launcher;
    bool starts_job; /* it is the launcher's command itself */
};

/* `command` is words that each end in NUL. `inherited` is the role of the image that the process
 * had before, or else of its parent. */
struct role role_find(pid_t pid, const char *executable, struct span command,
                      const struct role *inherited);
