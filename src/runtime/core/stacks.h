/* Interns stacks in the spool as (parent, frame), so that a whole stack is one number. Takes no
 * lock, and is safe in a signal handler. */
#pragma once

#include <stdint.h>

enum {
    STACKS_DEPTH_MAX = 8192
};

/* The stack that was interned last, outermost frame first. The next one mostly starts the same. */
struct stacks_path {
    uint32_t depth;
    struct {
        uint64_t frame;
        uint32_t stack;
    } steps[STACKS_DEPTH_MAX];
};

/* The stack that `frame` makes under `parent` (0 for none); 0 if the table is full. */
uint32_t stacks_child(uint32_t parent, uint64_t frame);

/* The stack of `frames`, innermost first; 0 if the table is full. */
uint32_t stacks_intern(struct stacks_path *path, const uint64_t *frames, uint32_t count);

/* Tells the collector which modules have gone. */
void stacks_note_unloads(void);
