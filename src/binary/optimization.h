/* Tells code that a compiler did not optimize. */
#pragma once

#include "base/cursor.h"

/* By a unit's DW_AT_producer. False also if that does not list the compiler's options. */
bool optimization_is_off_in(const char *producer);

/* By the machine code of a whole function, for an architecture named as by `uname -m`. False also
 * if the code cannot be decoded. */
bool optimization_seems_off_in(const char *architecture, struct span code);

/* Whether the instruction before the one at `offset` in a function's code divides or takes a root.
 * Samples at such a place are the time of that instruction, which no optimizer makes shorter. */
bool optimization_follows_division(struct span code, size_t offset);
