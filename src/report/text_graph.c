/* Callers and callees in the layout that `gprof2dot -f axe` parses. It needs: a heading of lines
 * that start with "Index " or dashes; numbers with a decimal point and no unit; a line of nothing
 * but spaces after each entry; and "Index Function" at the end. */
#include "report/format.h"
#include "report/shorten.h"

enum {
    RELATIVE_INDENT = 2,
    NARROWEST_NAME = 16,
};

static void add_name(struct buffer *line, const struct query_row *row, size_t start,
                     const struct report_screen *screen)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    report_add_value(&name, row->cells[QUERY_GRAPH_NAME]);
    if (screen->width)
        report_shorten(&name, QUERY_SYMBOL, MAX(screen->width, start + NARROWEST_NAME) - start);
    report_add_styled(line, screen, row->depth ? REPORT_PLAIN : REPORT_STRONG, buffer_text(&name));
}

static void format_index(const struct query_row *row, char index[static 32])
{
    (void)snprintf(index, 32, "[%.0f]", row->cells[QUERY_GRAPH_INDEX].number);
}

static void write_row(const struct query_row *row, const struct report_screen *screen)
{
    const struct query_cell *cells = row->cells;
    char index[32];
    format_index(row, index);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    if (row->depth)
        buffer_add_format(&line, "%14s", "");
    else
        buffer_add_format(&line, "%-6s  %6.2f", index, cells[QUERY_GRAPH_SHARE].number);
    buffer_add_format(&line, "  %9.3f  %9.3f  %*s", cells[QUERY_GRAPH_SELF].number,
                      cells[QUERY_GRAPH_CHILDREN].number, row->depth ? RELATIVE_INDENT : 0, "");
    add_name(&line, row, line.size + 1 + strlen(index), screen);
    buffer_add_format(&line, " %s", index);
    report_end_line(&line, screen->out);
}

static size_t write_relatives(const struct query_table *table, size_t function,
                              const char *relation, const struct report_screen *screen)
{
    size_t count = 0;
    for (size_t i = function + 1; i < table->rows.count && table->rows.items[i].depth; i++) {
        if (strcmp(table->rows.items[i].cells[QUERY_GRAPH_RELATION].text, relation) == 0) {
            write_row(&table->rows.items[i], screen);
            count++;
        }
    }
    return count;
}

void report_write_graph(const struct query_table *table, const struct report_screen *screen)
{
    FILE *out = screen->out;
    (void)fputs("Index   % Time       Self   Children  Name [Index]\n"
                "------  ------  ---------  ---------  ------------\n",
                out);
    for (size_t i = 0; i < table->rows.count && !ferror(out); i++) {
        if (table->rows.items[i].depth)
            continue;
        if (!write_relatives(table, i, QUERY_GRAPH_CALLER, screen))
            (void)fprintf(out, "%40s<spontaneous>\n", "");
        write_row(&table->rows.items[i], screen);
        write_relatives(table, i, QUERY_GRAPH_CALLEE, screen);
        (void)fputs(" \n", out);
    }
    (void)fputs("\nIndex   Function\n------  --------\n", out);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    vector_for_each (row, &table->rows) {
        if (row->depth)
            continue;
        char index[32];
        format_index(row, index);
        buffer_add_format(&line, "%-6s  ", index);
        add_name(&line, row, line.size, screen);
        report_end_line(&line, out);
    }
}
