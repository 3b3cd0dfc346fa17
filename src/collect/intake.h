/* Receives spools from the runtime, over a socket that has no file and takes only our own user. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"
#include "raw/spool.h"

struct intake {
    /* The listener first, then the connections that have sent nothing yet, oldest first. */
    VECTOR(struct pollfd) sockets;
    uint64_t refused_count; /* spools that could not be mapped */
};

int intake_init(struct intake *intake, uint64_t socket_number, struct error *error);
void intake_deinit(struct intake *intake);

/* Maps each spool that has arrived and gives it to `take`; those of one process in order. */
void intake_receive(struct intake *intake, void (*take)(void *context, pid_t, struct spool),
                    void *context);
