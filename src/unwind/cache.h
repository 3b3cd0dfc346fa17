/* Remembers, for each code address, its frame and its row in compact form. Any number of threads
 * and signal handlers share one cache and none of them waits: each entry has a sequence number that
 * is odd while it is written, and whoever meets that goes without. All zeros is an empty cache. */
#pragma once

#include "unwind/row.h"

enum {
    UNWIND_CACHE_SET_BITS = 11,

    /* A rule's bases, after the indices of unwind_preserved. */
    UNWIND_RULE_SP = UNWIND_PRESERVED,
    UNWIND_RULE_OUTERMOST,

    UNWIND_RULE_ANALYSED = 0x80,            /* from the code, not from tables */
    UNWIND_RULE_DEEPEST = UNWIND_PRESERVED, /* the index of the deepest word that a rule reads */
};

/* The row of an ordinary frame. Rarer rows are worked out each time. */
struct unwind_rule {
    uint64_t frame;
    int32_t cfa_offset;
    /* The low byte holds the CFA's base and UNWIND_RULE_ANALYSED. A byte follows for each preserved
     * register: how many words below the CFA it was saved, or 0. */
    uint64_t shape;
};

static inline unsigned unwind_rule_base(const struct unwind_rule *rule)
{
    return rule->shape % UNWIND_RULE_ANALYSED;
}

/* In bytes below the CFA, by index in unwind_preserved. */
static inline uint64_t unwind_rule_depth(const struct unwind_rule *rule, unsigned index)
{
    return 8 * (rule->shape >> 8 * (index + 1) & UINT8_MAX);
}

struct unwind_cache_entry {
    _Atomic uint32_t sequence;
    _Atomic int32_t cfa_offset;
    _Atomic uint64_t key, frame, shape;
};

struct unwind_cache {
    _Alignas(64) struct unwind_cache_entry sets[1 << UNWIND_CACHE_SET_BITS][2];
};

/* Fails for a row that has no compact form. */
bool unwind_rule_from_row(const struct unwind_row *row, struct unwind_rule *rule);
void unwind_rule_to_row(const struct unwind_rule *rule, struct unwind_row *row);

/* `interrupted` addresses are many and seldom come back, so they get only half of the cache. */
void unwind_cache_put(struct unwind_cache *cache, uint16_t tag, uint64_t address, bool interrupted,
                      const struct unwind_rule *rule);
void unwind_cache_clear(struct unwind_cache *cache);

/* Complemented, so that a null address does not match an empty entry. */
static inline uint64_t unwind_cache_key(uint16_t tag, uint64_t address)
{
    return ~address ^ (uint64_t)tag << UNWIND_ADDRESS_BITS;
}

/* Each step of a walk waits for this hash, so it has no multiplication. */
static inline struct unwind_cache_entry *unwind_cache_set(struct unwind_cache *cache,
                                                          uint64_t address)
{
    return cache->sets[(address ^ address >> UNWIND_CACHE_SET_BITS) % (1 << UNWIND_CACHE_SET_BITS)];
}

static inline bool unwind_cache_get(struct unwind_cache *cache, uint16_t tag, uint64_t address,
                                    struct unwind_rule *rule)
{
    uint64_t key = unwind_cache_key(tag, address);
    struct unwind_cache_entry *entry = unwind_cache_set(cache, address);
    uint32_t sequence = atomic_load_explicit(&entry->sequence, memory_order_acquire);
    if (__builtin_expect(atomic_load_explicit(&entry->key, memory_order_relaxed) != key, 0)) {
        entry++;
        sequence = atomic_load_explicit(&entry->sequence, memory_order_acquire);
        if (atomic_load_explicit(&entry->key, memory_order_relaxed) != key)
            return false;
    }
    rule->frame = atomic_load_explicit(&entry->frame, memory_order_relaxed);
    rule->cfa_offset = atomic_load_explicit(&entry->cfa_offset, memory_order_relaxed);
    rule->shape = atomic_load_explicit(&entry->shape, memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    return key && atomic_load_explicit(&entry->sequence, memory_order_relaxed) == (sequence & ~1U);
}
