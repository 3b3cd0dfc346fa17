/* Every measurement in a store is a fact: values that add up, at a thread, a stack, a time and up
 * to two keys of the family's own (such as an MPI call and a peer). One shape for all of them is
 * what gives every report the same groupings, filters and comparison. */
#pragma once

#include <stdint.h>

/* X(family, its name in the database, how many keys, how many values) */
#define STORE_FAMILIES(X) X(STORE_CPU, "cpu", 0, 2)

#define STORE_FAMILY_NAME(family, name, key_count, value_count) family,
enum store_family {
    STORE_FAMILIES(STORE_FAMILY_NAME) STORE_FAMILY_COUNT
};

/* The values of each family. */
enum {
    STORE_CPU_NS,
    STORE_CPU_SAMPLES,
};

enum {
    STORE_KEYS_MAX = 2,
    STORE_VALUES_MAX = 6,
};

struct store_fact {
    uint64_t time_ns;
    uint32_t thread, stack;
    uint64_t keys[STORE_KEYS_MAX];
    uint64_t values[STORE_VALUES_MAX];
};

/* Each level costs more to scan than the one before. */
enum store_detail {
    STORE_BY_RUN,    /* summed over threads and time, which are 0 */
    STORE_BY_THREAD, /* summed over time, thread by thread */
    STORE_BY_TIME,   /* the timeline, thread by thread; it lacks what came after the data limit */
};
