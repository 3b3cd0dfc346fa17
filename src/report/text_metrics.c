/* Metrics as "Name: value", one a line, which scripts can search for. */
#include "report/format.h"
#include "report/shorten.h"

enum {
    INDENT = 2
};

/* In a column 0.000s is fairly small, but alone on its line it would read as nothing. */
static void add_metric_value(struct buffer *out, struct query_cell cell)
{
    if (cell.unit == QUERY_SECONDS && cell.number > 0 && cell.number < 0.0005)
        buffer_add_format(out, "%.7fs", cell.number);
    else
        report_add_value(out, cell);
}

static void write_metric(const struct query_row *row, const struct report_screen *screen)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    CLEANUP(buffer_deinit) struct buffer value = {0};
    CLEANUP(buffer_deinit) struct buffer line = {0};
    report_add_value(&name, row->cells[QUERY_METRICS_NAME]);
    add_metric_value(&value, row->cells[QUERY_METRICS_VALUE]);
    size_t indent = (size_t)row->depth * INDENT;
    if (screen->width) {
        indent = MIN(indent, screen->width / 4);
        size_t room = screen->width - indent - strlen(": ");
        size_t value_width = report_width(buffer_text(&value));
        bool is_text = query_unit_is_text(row->cells[QUERY_METRICS_VALUE].unit);
        report_shorten(&name, QUERY_SYMBOL, room - MIN(value_width, is_text ? room / 2 : room));
        report_shorten(&value, QUERY_TEXT, room - report_width(buffer_text(&name)));
    }
    report_add_repeated(&line, " ", indent);
    report_add_styled(&line, screen, row->depth ? REPORT_PLAIN : REPORT_STRONG, buffer_text(&name));
    if (value.size)
        buffer_add_format(&line, ": %s", buffer_text(&value));
    report_end_line(&line, screen->out);
}

void report_write_metrics(const struct query_table *table, const struct report_screen *screen)
{
    vector_for_each (row, &table->rows) {
        struct query_cell value = row->cells[QUERY_METRICS_VALUE];
        bool is_heading = query_unit_is_text(value.unit) && !*value.text;
        if (is_heading && row > table->rows.items)
            (void)fputc('\n', screen->out);
        write_metric(row, screen);
    }
}
