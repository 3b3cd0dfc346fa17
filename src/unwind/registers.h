/* The registers of one frame, by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum {
    UNWIND_RAX = 0,
    UNWIND_RDX = 1,
    UNWIND_RCX = 2,
    UNWIND_RBX = 3,
    UNWIND_RSI = 4,
    UNWIND_RDI = 5,
    UNWIND_FP = 6,
    UNWIND_SP = 7,
    UNWIND_PC = 16,
    UNWIND_REGISTERS = 17,

    UNWIND_PRESERVED = 6,    /* how many registers a callee must preserve, besides SP */
    UNWIND_FP_INDEX = 1,     /* in unwind_preserved */
    UNWIND_RED_ZONE = 128,   /* bytes below SP that a signal leaves alone */
    UNWIND_RETURN_SLOT = -8, /* where a call leaves its return address, from the CFA */
};

static const uint8_t unwind_preserved[UNWIND_PRESERVED] = {UNWIND_RBX, UNWIND_FP, 12, 13, 14, 15};
#else
#error "The stack walker has not been ported to this architecture."
#endif

struct unwind_registers {
    uint64_t value[UNWIND_REGISTERS]; /* 0 for a preserved one that is not known */
    uint32_t known;                   /* one bit a register */
    bool interrupted;                 /* PC is the next instruction to run, not a return address */
    uint64_t slot;                    /* the stack word that PC came from, or 0 */
};

static inline bool unwind_register_known(const struct unwind_registers *registers, uint64_t number)
{
    return number < UNWIND_REGISTERS && registers->known >> number & 1;
}

static inline void unwind_register_set(struct unwind_registers *registers, unsigned number,
                                       uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

/* An address within the frame's current instruction. */
static inline uint64_t unwind_instruction(const struct unwind_registers *registers)
{
    return registers->value[UNWIND_PC] - !registers->interrupted;
}
