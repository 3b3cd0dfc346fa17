/* A walk runs through cached rules for as long as it can, takes one step the long way, and goes
 * back to the cache. */
#include "base/macros.h"
#include "unwind/step.h"

enum {
    SCANS_MAX = 8,
    /* A wrong row for the innermost frame leads nowhere within this many frames. */
    DOUBTFUL_FRAMES = 3,
};

/* Follows cached rules over directly readable stack, and returns whether it met the outermost
 * frame. Saved registers are not loaded on the way; only their places are kept. */
static bool run_cached(const struct unwind_target *target, struct unwind_registers *registers,
                       struct unwind_walk *walk)
{
    uint64_t places[UNWIND_PRESERVED];
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
        places[i] = (uintptr_t)&registers->value[unwind_preserved[i]];
    struct unwind_cache *cache = target->cache;
    const uint16_t tag = target->cache_tag;
    const uint64_t low = target->direct_low;
    const uint64_t high = target->direct_high;
    uint64_t address = unwind_instruction(registers);
    uint64_t sp = registers->value[UNWIND_SP];
    uint64_t slot = registers->slot;
    uint32_t count = walk->count;
    union unwind_shape seen = {.word = 0};
    struct unwind_rule rule;
    bool outermost = false;

    while (count < walk->capacity && unwind_cache_get(cache, tag, address, &rule)) {
        walk->frames[count] = rule.frame;
        if (walk->slots)
            walk->slots[count] = slot;
        uint64_t cfa = sp;
        if (rule.shape.base != UNWIND_RULE_SP) {
            outermost = rule.shape.base == UNWIND_RULE_OUTERMOST;
            if (outermost)
                break;
            cfa = unwind_load(places[rule.shape.base]);
        }
        cfa += (uint64_t)(int64_t)rule.cfa_offset;
        if (cfa <= sp || cfa > high || cfa < low + 8 * (uint64_t)rule.shape.deepest)
            break;
        if (rule.shape.deepest > 1) {
#pragma GCC unroll 16
            for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
                if (rule.shape.saved[i])
                    places[i] = cfa - 8 * (uint64_t)rule.shape.saved[i];
        }
        seen.word |= rule.shape.word;
        sp = cfa;
        slot = cfa + (uint64_t)UNWIND_RETURN_SLOT;
        address = unwind_load(slot) - 1;
        count++;
    }

    if (seen.analysed)
        walk->method = MAX(walk->method, UNWIND_PROLOGUE);
    if (!outermost && count != walk->count) {
        struct unwind_registers caller = {.slot = slot};
        for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
            if (seen.saved[i] || unwind_register_known(registers, unwind_preserved[i]))
                unwind_register_set(&caller, unwind_preserved[i], unwind_load(places[i]));
        unwind_register_set(&caller, UNWIND_SP, sp);
        unwind_register_set(&caller, UNWIND_PC, address + 1);
        *registers = caller;
    }
    walk->count = count + outermost;
    return outermost;
}

/* `first` is the most certain method that the innermost frame may use. */
static enum unwind_ending attempt(struct unwind_target *target,
                                  const struct unwind_registers *start, enum unwind_method first,
                                  struct unwind_walk *walk)
{
    struct unwind_registers registers = *start;
    walk->count = 0;
    walk->method = UNWIND_TABLES;
    for (unsigned scans = 0;; first = UNWIND_TABLES) {
        if (first == UNWIND_TABLES && target->cache && run_cached(target, &registers, walk))
            return UNWIND_COMPLETE;
        if (walk->count == walk->capacity)
            return UNWIND_TOO_DEEP;

        uint64_t slot = registers.slot;
        struct unwind_step step = {
            .first = first,
            .last = scans < SCANS_MAX ? UNWIND_SCAN : UNWIND_PROLOGUE,
            .guessed = walk->method == UNWIND_SCAN,
        };
        enum unwind_outcome outcome = unwind_step(target, &registers, &step);
        if (outcome == UNWIND_NOT_CODE)
            return UNWIND_CUT;
        if (walk->slots)
            walk->slots[walk->count] = slot;
        walk->frames[walk->count++] = step.frame;
        if (outcome != UNWIND_STEPPED)
            return outcome == UNWIND_OUTERMOST ? UNWIND_COMPLETE : UNWIND_CUT;
        walk->method = MAX(walk->method, step.method);
        scans += step.method == UNWIND_SCAN;
    }
}

void unwind_walk_from(struct unwind_target *target, const struct unwind_registers *start,
                      struct unwind_walk *walk)
{
    walk->ending = attempt(target, start, UNWIND_TABLES, walk);
    if (walk->ending != UNWIND_CUT || !start->interrupted || walk->method != UNWIND_TABLES ||
        walk->count > DOUBTFUL_FRAMES)
        return;
    /* Tables are often right only at calls: in hand-written code, and while swapcontext or a thrown
     * exception moves the stack pointer. */
    for (enum unwind_method first = UNWIND_PROLOGUE; first <= UNWIND_SCAN; first++) {
        walk->ending = attempt(target, start, first, walk);
        if (walk->ending != UNWIND_CUT)
            return;
    }
    walk->ending = attempt(target, start, UNWIND_TABLES, walk);
}
