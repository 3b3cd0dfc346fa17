/* What every unit test includes: cmocka, and a seeded generator for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

/* The next number of the sequence that `*seed` started. */
static inline uint64_t random_next(uint64_t *seed)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_number(*seed);
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return random_next(seed) % bound;
}
