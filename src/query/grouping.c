#include "query/grouping.h"

void query_grouping_spell(const struct query_grouping *grouping, const struct query_point *point,
                          struct arena *arena, const char *spellings[QUERY_SPELLINGS_MAX])
{
    for (size_t i = 0; i < QUERY_SPELLINGS_MAX; i++)
        spellings[i] = NULL;
    if (grouping->spell) {
        grouping->spell(point, arena, spellings);
        return;
    }
    CLEANUP(buffer_deinit) struct buffer text = {0};
    query_cell_add(&text, grouping->keys[0]->read(point, arena));
    spellings[0] = arena_text(arena, buffer_text(&text));
}

const char *query_groupings_label(const struct query_groupings *groupings,
                                  const struct query_point *point, struct arena *arena)
{
    const char *label = "";
    for (size_t i = 0; i < groupings->count; i++) {
        const char *spellings[QUERY_SPELLINGS_MAX];
        query_grouping_spell(groupings->items[i], point, arena, spellings);
        label = i ? arena_format(arena, "%s | %s", label, spellings[0]) : spellings[0];
    }
    return label;
}

void query_attributes_add(struct query_attributes *attributes, struct query_table *table,
                          const struct query_attribute *const *added, enum query_column_kind kind)
{
    for (; *added; added++) {
        const struct query_attribute *attribute = *added;
        if (query_table_find(table, attribute->name) >= 0)
            continue;
        struct query_column column = {attribute->name, attribute->unit, kind,
                                      .minor = attribute->minor && kind != QUERY_KEY,
                                      .incidental = attribute->incidental};
        attributes->items[attributes->count++] =
            (struct query_shown){attribute, query_table_add_column(table, column)};
    }
}

void query_attributes_read(const struct query_attributes *attributes,
                           const struct query_point *point, struct arena *arena,
                           struct query_cell *cells)
{
    for (size_t i = 0; i < attributes->count; i++)
        cells[attributes->items[i].column] = attributes->items[i].attribute->read(point, arena);
}
