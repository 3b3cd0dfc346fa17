/* The stages of the analysis, each of which feeds the next through a sorter. */
#pragma once

#include "base/sorter.h"
#include "finalize/causes/causes.h"

enum causes_kind {
    CAUSES_LATE_SENDER,
    CAUSES_LATE_RECEIVER,
    CAUSES_BARRIER,
    CAUSES_COLLECTIVE,
    CAUSES_REPORTED_KINDS,
    /* The OpenMP probe reports these waits itself, so they only steer the critical path. */
    CAUSES_TEAM = CAUSES_REPORTED_KINDS,
    CAUSES_ON_PATH, /* no wait, but a stretch of the critical path on `late_thread` */
};

/* From `from_ns`, a thread waited until another reached a call at `to_ns`. */
struct causes_wait {
    uint64_t from_ns, to_ns;
    uint32_t thread, stack;
    uint32_t late_thread, late_stack;
    uint32_t kind;
    uint32_t count; /* 1, or 0 in the later pieces of one that was cut */
};

struct causes {
    struct paths *paths;
    struct store_writer *writer;
    uint64_t window_ns;           /* within which waits are summed */
    struct map routes;            /* by sending thread and receiving stack */
    VECTOR(uint32_t) send_stacks; /* of each route; 0 if it has several */
    struct sorter meetings;       /* of teams, by point */
    struct sorter claims;         /* all that each call may have waited for, by call */
    struct sorter waits;          /* one for each call that waited, the latest first */
    struct sorter delays; /* the same and the path, cut at windows, by late thread and time */
    struct sorter facts;  /* of waits, by thread */
};

/* Turns `meetings` into `waits`. */
void causes_settle_teams(struct causes *causes);
int causes_compare_meetings(const void *first, const void *second);

/* Turns `delays` into the facts of the critical path, which it writes, and into `facts`. */
void causes_blame(struct causes *causes);
