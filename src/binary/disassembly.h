/* Machine code as text, in Intel syntax. */
#pragma once

#include "base/cursor.h"

struct disassembly_instruction {
    size_t size_bytes; /* at least 1 */
    char text[128];
};

/* NULL if this build decodes code of the architecture, named as by `uname -m`; else why not. */
const char *disassembly_obstacle(const char *architecture);

/* Decodes the instruction at the start of `code`, which is not empty and lies at `address`. A byte
 * that starts no instruction is shown as data. */
void disassembly_decode(struct span code, uint64_t address,
                        struct disassembly_instruction *instruction);
