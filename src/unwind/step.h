/* One step from a frame to its caller, by the most certain method that works. */
#pragma once

#include "unwind/cache.h"
#include "unwind/code.h"

enum unwind_outcome {
    UNWIND_STEPPED,
    UNWIND_OUTERMOST,
    UNWIND_STUCK,    /* a real frame whose caller cannot be found */
    UNWIND_NOT_CODE, /* no frame at all: the step before went wrong */
};

struct unwind_step {
    /* Given by the caller. */
    enum unwind_method first, last; /* the methods to try */
    bool guessed;                   /* the registers come from a scan */

    uint64_t frame;            /* of the registers as they were given */
    enum unwind_method method; /* that worked */
};

/* Changes the registers only when it has stepped. */
enum unwind_outcome unwind_step(struct unwind_target *target, struct unwind_registers *registers,
                                struct unwind_step *step);

/* Applies a row that analysis gave, if it leads to an address just after a call. */
bool unwind_step_checked(struct unwind_target *target, const struct unwind_row *row,
                         struct unwind_registers *registers);

/* Looks up the stack for a word that is credibly this frame's return address, and steps there.
 * `method` is UNWIND_PROLOGUE if the code that was called proves the word's place. */
bool unwind_scan(struct unwind_code code, struct unwind_registers *registers,
                 enum unwind_method *method);
