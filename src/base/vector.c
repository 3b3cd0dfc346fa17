#include "base/vector.h"

#include "base/memory.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return memory_resize(items, *capacity, item_size);
}
