/* Decodes an x86-64 instruction as far as following a stack frame needs: its length, where it goes
 * next, and what it does to the general registers. */
#pragma once

#include "base/cursor.h"

/* Registers are numbered as instructions encode them, which is not as DWARF does. */
enum {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_REGISTERS = 16,
    X86_NONE = X86_REGISTERS, /* any other operand */
    X86_RIP,

    X86_LENGTH_MAX = 15,
};

enum x86_effect {
    X86_OTHER,
    X86_PUSH, /* `reg` */
    X86_POP,  /* `reg` */
    X86_LEAVE,
    X86_ADDRESS, /* reg = base + offset: lea, mov between registers, add and sub of a constant */
    X86_LOAD,    /* reg = [base + offset] */
    X86_STORE,   /* [base + offset] = reg */
    X86_CALL,    /* this and the next two go `offset` bytes past the instruction's end */
    X86_JUMP,
    X86_BRANCH,
    X86_CALL_INDIRECT,
    X86_JUMP_INDIRECT, /* through [base + offset] */
    X86_RETURN,
    X86_TRAP,
};

struct x86_instruction {
    uint8_t length;
    uint8_t effect;
    uint8_t reg, base;
    uint16_t clobbers; /* registers changed in a way that `effect` does not describe */
    int32_t offset;
};

/* Fails if the bytes are cut short or are no instruction. */
bool x86_decode(struct span code, struct x86_instruction *instruction);
