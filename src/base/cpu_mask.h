/* Sets of logical CPUs, and their text form, which is the kernel's: "0-3,8". A zeroed mask is
 * empty. The inline functions are safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

struct buffer;

enum {
    CPU_MASK_BITS = 1024, /* CPUs from this number on are in no mask */
    CPU_MASK_WORDS = CPU_MASK_BITS / 64,
};

struct cpu_mask {
    uint64_t words[CPU_MASK_WORDS];
};

static inline void cpu_mask_add(struct cpu_mask *mask, uint64_t cpu)
{
    if (cpu < CPU_MASK_BITS)
        mask->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

static inline bool cpu_mask_has(const struct cpu_mask *mask, uint64_t cpu)
{
    return cpu < CPU_MASK_BITS && mask->words[cpu / 64] >> cpu % 64 & 1;
}

static inline bool cpu_mask_is_within(const struct cpu_mask *part, const struct cpu_mask *whole)
{
    uint64_t outside = 0;
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return !outside;
}

/* The CPUs on which a thread may run; `tid` 0 is the calling one. False if it is gone, and on a
 * machine that can have more CPUs than a mask holds. */
static inline bool cpu_mask_of_thread(int tid, struct cpu_mask *mask)
{
    *mask = (struct cpu_mask){0};
    return syscall(SYS_sched_getaffinity, tid, sizeof *mask, mask) > 0;
}

void cpu_mask_join(struct cpu_mask *mask, const struct cpu_mask *added);
uint32_t cpu_mask_count(const struct cpu_mask *mask);

/* Appends the list; nothing for an empty mask. */
void cpu_mask_add_text(struct buffer *out, const struct cpu_mask *mask);

/* The CPUs that the list names before its first flaw. */
struct cpu_mask cpu_mask_parse(const char *list);
