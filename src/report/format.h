/* The formats of a table. They leave write errors in the stream, where report_write() finds them.
 */
#pragma once

#include "base/error.h"
#include "report/screen.h"

struct report_target {
    FILE *out;
    char delimiter;
    struct report_screen screen;
};

void report_write_text(const struct query_table *table, const struct report_target *target);
void report_write_csv(const struct query_table *table, const struct report_target *target);
void report_write_json(const struct query_table *table, const struct report_target *target);
void report_write_html(const struct query_table *table, const struct report_target *target);

/* The layouts of text, without the notes. */
void report_write_columns(const struct query_table *table, const struct report_screen *screen);
void report_write_metrics(const struct query_table *table, const struct report_screen *screen);
void report_write_records(const struct query_table *table, const struct report_screen *screen);
void report_write_graph(const struct query_table *table, const struct report_screen *screen);

/* The spaces that stand before a cell to show its depth in a tree. */
static inline uint32_t report_indent(const struct query_table *table, const struct query_row *row,
                                     size_t column)
{
    return table->shape == QUERY_TREE && column == 0 ? row->depth : 0;
}

/* Writes the table's notes as messages of ours; nothing if `messages` is NULL. */
void report_write_messages(const struct query_table *table, FILE *messages);

/* Flushes, and fails if any write did. `what` is "the report" or the like. */
int report_finish(FILE *out, const char *what, struct error *error);
