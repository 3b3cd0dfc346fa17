/* The packed contents of STACKS and SAMPLES records. Samples are stored column by column, as
 * differences, which is what lets them compress to a few bytes each. */
#pragma once

#include "base/buffer.h"

/* A stack is its innermost frame and the stack of its caller, which has a smaller number. */
struct raw_stack {
    uint32_t parent;  /* 0 for an outermost frame */
    uint32_t module;  /* 0 for code outside any module */
    uint64_t address; /* as in the module's ELF file; for a caller, its return address less one */
};

enum raw_stack_ending {
    RAW_STACK_COMPLETE,
    RAW_STACK_CUT,
    RAW_STACK_TOO_DEEP,
};

/* The least certain way in which a caller was found. */
enum raw_stack_method {
    RAW_BY_TABLES,
    RAW_BY_PROLOGUE,
    RAW_BY_SCAN,
};

struct raw_sample {
    uint64_t time_ns;   /* stored to the microsecond */
    uint64_t weight_ns; /* the CPU time that it stands for, stored to the microsecond */
    uint32_t stack;     /* 0 if the stack table was full: shown as [Other] */
    uint32_t count;     /* more than 1 where samples were merged */
    uint8_t ending;     /* enum raw_stack_ending */
    uint8_t method;     /* enum raw_stack_method */
};

struct raw_stack_list VECTOR_OF(struct raw_stack);
struct raw_sample_list VECTOR_OF(struct raw_sample);

/* `first` is the number of the list's first stack. Unpacking replaces the list's contents, and is
 * false if the bytes are malformed. */
void raw_pack_stacks(struct buffer *packed, uint64_t first, const struct raw_stack_list *stacks);
bool raw_unpack_stacks(struct span packed, uint64_t first, struct raw_stack_list *stacks);
void raw_pack_samples(struct buffer *packed, const struct raw_sample_list *samples);
bool raw_unpack_samples(struct span packed, struct raw_sample_list *samples);
