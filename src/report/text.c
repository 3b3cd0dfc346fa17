#include "report/format.h"

void report_write_text(const struct query_table *table, const struct report_target *target)
{
    const struct report_screen *screen = &target->screen;
    if (table->shape == QUERY_METRICS && table->columns.count == QUERY_METRICS_VALUE + 1 &&
        !table->compared)
        report_write_metrics(table, screen);
    else if (table->shape == QUERY_GRAPH && table->columns.count == QUERY_GRAPH_COLUMN_COUNT &&
             !table->compared)
        report_write_graph(table, screen);
    else if (table->shape == QUERY_RECORDS)
        report_write_records(table, screen);
    else
        report_write_columns(table, screen);
    if (table->notes.count && (table->rows.count || table->shape != QUERY_RECORDS))
        (void)fputc('\n', screen->out);
    vector_for_each (note, &table->notes)
        report_write_note(screen, *note);
}
