/* One pass over a unit finds its functions and who encloses whom, which libdw would search for
 * anew at each question. */
#include <dwarf.h>

#include "base/memory.h"
#include "binary/debug_data.h"

enum {
    NESTING_MAX = 256,
    REFERENCES_MAX = 16,
};

void debug_add_ranges(struct debug_ranges *ranges, Dwarf_Die *die, uint32_t owner)
{
    Dwarf_Addr base;
    struct code_range range;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (range.start > 1 && range.start < range.end) /* linkers put discarded code at 0 or 1 */
            vector_push(ranges, (struct debug_range){range, owner});
}

Dwarf_Die debug_follow(Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (!dwarf_formref_die(dwarf_attr(&die, attribute, &reference), &target))
            break;
        die = target;
    }
    return die;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_MAX */
static void add_scopes(struct debug_unit *unit, Dwarf_Die *within, uint32_t parent, int depth)
{
    Dwarf_Die die;
    if (depth > NESTING_MAX || dwarf_child(within, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (is_block(tag))
            add_scopes(unit, &die, parent, depth + 1);
        if (!is_scope(tag))
            continue;
        uint32_t number = (uint32_t)unit->scopes.count;
        struct debug_scope scope = {die, parent};
        size_t first = unit->functions.count;
        if (tag == DW_TAG_subprogram)
            debug_add_ranges(&unit->functions, &die, number);
        if (unit->functions.count > first) {
            scope.start_address = unit->functions.items[first].range.start;
            scope.origin = debug_follow(die, DW_AT_abstract_origin).addr;
        }
        vector_push(&unit->scopes, scope);
        add_scopes(unit, &die, number, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct debug_unit *debug_unit_of(struct debug_data *data, Dwarf_Die *die)
{
    bool added;
    uintptr_t key = (uintptr_t)die->cu;
    uint32_t number = map_add(&data->unit_numbers, &key, sizeof key, &added);
    if (!added)
        return data->units.items[number];
    struct debug_unit *unit = memory_alloc(1, sizeof *unit);
    vector_push(&data->units, unit);
    Dwarf_Die root;
    if (dwarf_diecu(die, &root, NULL, NULL))
        add_scopes(unit, &root, DEBUG_NO_PARENT, 0);
    vector_sort(&unit->functions, code_range_compare);
    return unit;
}

void debug_unit_destroy(struct debug_unit *unit)
{
    vector_deinit(&unit->scopes);
    vector_deinit(&unit->functions);
    vector_deinit(&unit->inlines);
    free(unit);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_MAX */
static void add_inlines(struct debug_unit *unit, Dwarf_Die *within, int depth)
{
    Dwarf_Die die;
    if (depth > NESTING_MAX || dwarf_child(within, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            struct debug_ranges ranges = {0};
            debug_add_ranges(&ranges, &die, 0);
            vector_for_each (range, &ranges)
                vector_push(&unit->inlines, (struct debug_inline){range->range, die});
            vector_deinit(&ranges);
        }
        if (tag == DW_TAG_inlined_subroutine || is_block(tag))
            add_inlines(unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void debug_unit_load_inlines(struct debug_unit *unit, struct debug_scope *function)
{
    if (function->has_inlines)
        return;
    function->has_inlines = true;
    function->first_inline = unit->inlines.count;
    add_inlines(unit, &function->die, 0);
    function->inline_count = unit->inlines.count - function->first_inline;
}

static int compare_scopes(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct debug_scope *)a)->die.addr;
    uintptr_t second = (uintptr_t)((const struct debug_scope *)b)->die.addr;
    return (first > second) - (first < second);
}

struct debug_scope *debug_parent(struct debug_data *data, Dwarf_Die *die)
{
    struct debug_unit *unit = debug_unit_of(data, die);
    if (!unit->scopes.count)
        return NULL;
    struct debug_scope key = {*die};
    const struct debug_scope *scope =
        bsearch(&key, unit->scopes.items, unit->scopes.count, sizeof key, compare_scopes);
    return scope && scope->parent != DEBUG_NO_PARENT ? &unit->scopes.items[scope->parent] : NULL;
}
