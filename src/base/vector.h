/* Growable typed arrays: `VECTOR(int) numbers = {0};`, or named, `struct numbers VECTOR_OF(int);`.
 * Growing moves the items. The macros evaluate their vector argument more than once. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define VECTOR_OF(type)          \
    {                            \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }
#define VECTOR(type) struct VECTOR_OF(type)

#define vector_deinit(vector) \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

#define vector_reserve(vector, wanted)                                                          \
    ((size_t)(wanted) > (vector)->capacity                                                      \
         ? (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted), \
                                                sizeof(__typeof__(*(vector)->items))))          \
         : (void)0)

/* Appends a value, which may be a compound literal. */
#define vector_push(vector, ...)                              \
    ({                                                        \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        vector_reserve(vector, (vector)->count + 1);          \
        (void)((vector)->items[(vector)->count++] = pushed_); \
    })

/* Lengthens the vector with zeroed items until it has at least `wanted`. */
#define vector_extend(vector, wanted)                                                             \
    ({                                                                                            \
        size_t wanted_ = (wanted);                                                                \
        if (wanted_ > (vector)->count) {                                                          \
            vector_reserve(vector, wanted_);                                                      \
            __builtin_memset((vector)->items + (vector)->count, 0,                                \
                             (wanted_ - (vector)->count) * sizeof(__typeof__(*(vector)->items))); \
            (vector)->count = wanted_;                                                            \
        }                                                                                         \
    })

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                              \
    ((vector)->count > 1                                                                          \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare) \
         : (void)0)

/* `item` points to each item in turn. The body must not grow the vector. */
#define vector_for_each(item, vector)                            \
    for (__typeof__ (&*(vector)->items)(item) = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

struct texts VECTOR_OF(const char *);

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
