#include "base/cpu_mask.h"

#include <ctype.h>

#include "base/buffer.h"

void cpu_mask_join(struct cpu_mask *mask, const struct cpu_mask *added)
{
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        mask->words[i] |= added->words[i];
}

uint32_t cpu_mask_count(const struct cpu_mask *mask)
{
    uint32_t count = 0;
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        count += (uint32_t)__builtin_popcountll(mask->words[i]);
    return count;
}

void cpu_mask_add_text(struct buffer *out, const struct cpu_mask *mask)
{
    const char *separator = "";
    for (uint32_t cpu = 0; cpu < CPU_MASK_BITS; cpu++) {
        if (!cpu_mask_has(mask, cpu))
            continue;
        uint32_t first = cpu;
        while (cpu_mask_has(mask, cpu + 1))
            cpu++;
        buffer_add_format(out, "%s%u", separator, first);
        if (cpu > first)
            buffer_add_format(out, "-%u", cpu);
        separator = ",";
    }
}

struct cpu_mask cpu_mask_parse(const char *list)
{
    struct cpu_mask mask = {0};
    while (isdigit((unsigned char)*list)) {
        char *end = NULL;
        uint64_t first = strtoull(list, &end, 10);
        uint64_t last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtoull(end + 1, &end, 10);
        for (uint64_t cpu = first; cpu <= MIN(last, CPU_MASK_BITS - 1); cpu++)
            cpu_mask_add(&mask, cpu);
        list = end + (*end == ',');
    }
    return mask;
}
