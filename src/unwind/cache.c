#include "unwind/cache.h"

#include "base/macros.h"

bool unwind_rule_from_row(const struct unwind_row *row, struct unwind_rule *rule)
{
    rule->cfa_offset = 0;
    rule->shape = UNWIND_RULE_OUTERMOST;
    if (unwind_row_outermost(row))
        return true;
    const struct unwind_place *pc = &row->places[UNWIND_PC];
    if (row->signal_frame || row->cfa.kind != UNWIND_IS_REGISTER || row->cfa.offset < INT32_MIN ||
        row->cfa.offset > INT32_MAX || row->places[UNWIND_SP].kind != UNWIND_SAME ||
        pc->kind != UNWIND_AT_OFFSET || pc->offset != UNWIND_RETURN_SLOT)
        return false;

    rule->cfa_offset = (int32_t)row->cfa.offset;
    uint64_t base = row->cfa.base == UNWIND_SP ? UNWIND_RULE_SP : UNWIND_RULE_OUTERMOST;
    uint64_t depths = 0;
    uint64_t deepest = 1; /* the return address */
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++) {
        if (row->cfa.base == unwind_preserved[i])
            base = i;
        const struct unwind_place *place = &row->places[unwind_preserved[i]];
        if (place->kind == UNWIND_SAME)
            continue;
        if (place->kind != UNWIND_AT_OFFSET || place->offset >= 0 || place->offset % 8 ||
            place->offset / 8 < -UINT8_MAX)
            return false;
        uint64_t words = (uint64_t)(-place->offset / 8);
        depths |= words << 8 * i;
        deepest = MAX(deepest, words);
    }
    rule->shape = base | (depths | deepest << 8 * UNWIND_RULE_DEEPEST) << 8;
    return base != UNWIND_RULE_OUTERMOST;
}

void unwind_rule_to_row(const struct unwind_rule *rule, struct unwind_row *row)
{
    unsigned base = unwind_rule_base(rule);
    *row = unwind_row_plain(base < UNWIND_PRESERVED ? unwind_preserved[base] : UNWIND_SP,
                            rule->cfa_offset);
    if (base == UNWIND_RULE_OUTERMOST)
        row->places[UNWIND_PC].kind = UNWIND_UNDEFINED;
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
        if (unwind_rule_depth(rule, i))
            row->places[unwind_preserved[i]] = (struct unwind_place){
                .kind = UNWIND_AT_OFFSET, .offset = -(int64_t)unwind_rule_depth(rule, i)};
}

static void store(struct unwind_cache_entry *entry, uint64_t key, const struct unwind_rule *rule)
{
    uint32_t sequence = atomic_load_explicit(&entry->sequence, memory_order_relaxed) & ~1U;
    if (!atomic_compare_exchange_strong(&entry->sequence, &sequence, sequence + 1))
        return;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&entry->key, key, memory_order_relaxed);
    atomic_store_explicit(&entry->frame, rule->frame, memory_order_relaxed);
    atomic_store_explicit(&entry->cfa_offset, rule->cfa_offset, memory_order_relaxed);
    atomic_store_explicit(&entry->shape, rule->shape, memory_order_relaxed);
    atomic_store_explicit(&entry->sequence, sequence + 2, memory_order_release);
}

static bool in_use(struct unwind_cache_entry *entry, uint16_t tag)
{
    uint64_t key = atomic_load_explicit(&entry->key, memory_order_relaxed);
    return key && ~key >> UNWIND_ADDRESS_BITS == tag;
}

void unwind_cache_put(struct unwind_cache *cache, uint16_t tag, uint64_t address, bool interrupted,
                      const struct unwind_rule *rule)
{
    if (address >> UNWIND_ADDRESS_BITS)
        return;
    struct unwind_cache_entry *set = unwind_cache_set(cache, address);
    bool second = interrupted;
    /* Callers take turns in a full set, so that two of them settle side by side. */
    if (!second && in_use(&set[0], tag))
        second = !in_use(&set[1], tag) || (set[0].sequence ^ set[1].sequence) & 2;
    store(&set[second], unwind_cache_key(tag, address), rule);
}

void unwind_cache_clear(struct unwind_cache *cache)
{
    for (size_t set = 0; set < LENGTH(cache->sets); set++)
        for (size_t way = 0; way < LENGTH(cache->sets[0]); way++)
            if (cache->sets[set][way].key)
                store(&cache->sets[set][way], 0, &(struct unwind_rule){0});
}
