/* Rows of sentences, each as a paragraph with a line for each column. */
#include "report/format.h"
#include "report/shorten.h"

enum {
    /* Sentences are broken here on a screen without bound too, since they are for people. */
    USUAL_WIDTH = 100
};

void report_write_records(const struct query_table *table, const struct report_screen *screen)
{
    struct report_screen page = *screen;
    page.width = screen->width ? screen->width : USUAL_WIDTH;
    int name_width = 0;
    vector_for_each (column, &table->columns)
        name_width = MAX(name_width, (int)strlen(column->name) + 1);
    name_width = MIN(name_width, (int)page.width / 3);

    CLEANUP(buffer_deinit) struct buffer label = {0};
    CLEANUP(buffer_deinit) struct buffer value = {0};
    vector_for_each (row, &table->rows) {
        if (row > table->rows.items)
            (void)fputc('\n', page.out);
        for (size_t i = 0; i < table->columns.count; i++) {
            label.size = value.size = 0;
            const char *name = table->columns.items[i].name;
            buffer_add_format(&label, "%s:%*s", name, MAX(name_width - (int)strlen(name), 1), "");
            report_add_value(&value, row->cells[i]);
            report_write_paragraph(&page, i ? REPORT_FAINT : REPORT_STRONG, buffer_text(&label),
                                   buffer_text(&value));
        }
    }
}
