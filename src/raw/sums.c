#include "raw/sums.h"

unsigned raw_sum_stack_keys(uint64_t family)
{
    static const uint8_t stack_keys[] = {
#define STACK_KEYS(number, name, keys) [number] = (keys),
        RAW_SUM_FAMILIES(STACK_KEYS)};
    return family < LENGTH(stack_keys) ? stack_keys[family] : 0;
}

/* A count, then that many numbers; the zeros at the end are left out. */
static void pack_numbers(struct buffer *packed, const uint64_t *numbers, size_t count)
{
    while (count && !numbers[count - 1])
        count--;
    buffer_add_unsigned(packed, count);
    for (size_t i = 0; i < count; i++)
        buffer_add_unsigned(packed, numbers[i]);
}

/* Skips what a later version may have added. */
static void unpack_numbers(struct cursor *packed, uint64_t *numbers, size_t room)
{
    uint64_t count = cursor_unsigned(packed);
    for (size_t i = 0; i < count && !packed->failed; i++) {
        uint64_t number = cursor_unsigned(packed);
        if (i < room)
            numbers[i] = number;
    }
}

void raw_pack_sum(struct buffer *packed, const struct raw_sum *sum)
{
    buffer_add_unsigned(packed, sum->family);
    buffer_add_unsigned(packed, sum->thread);
    buffer_add_unsigned(packed, sum->stack);
    pack_numbers(packed, sum->keys, RAW_SUM_KEYS);
    pack_numbers(packed, sum->values, RAW_SUM_VALUES);
}

bool raw_unpack_sum(struct cursor *packed, struct raw_sum *sum)
{
    if (!packed->left)
        return false;
    *sum = (struct raw_sum){.family = cursor_unsigned(packed)};
    sum->thread = cursor_unsigned(packed);
    sum->stack = cursor_unsigned(packed);
    unpack_numbers(packed, sum->keys, RAW_SUM_KEYS);
    unpack_numbers(packed, sum->values, RAW_SUM_VALUES);
    return !packed->failed;
}
