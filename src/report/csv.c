#include "base/text.h"
#include "report/format.h"

struct writer {
    const struct report_target *target;
    struct buffer field, line;
};

/* Spreadsheets run a cell that starts like a formula, some even after spaces. */
static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void add_field(struct writer *writer, struct query_cell cell, size_t indent, bool is_last)
{
    struct buffer *field = &writer->field;
    field->size = 0;
    report_add_repeated(field, " ", indent);
    if (!query_unit_is_text(cell.unit)) {
        query_cell_add(field, cell);
    } else {
        if (looks_like_formula(cell.text))
            buffer_add_text(field, "'");
        text_add_printable(field, cell.text);
    }
    /* A spreadsheet may split at another delimiter than ours, and find a formula behind it. */
    const char *text = buffer_text(field);
    bool quoted = strchr(text, writer->target->delimiter) || strpbrk(text, "\",;");
    report_add_repeated(&writer->line, "\"", quoted);
    for (; *text; text++) {
        report_add_repeated(&writer->line, "\"", *text == '"');
        buffer_add(&writer->line, text, 1);
    }
    report_add_repeated(&writer->line, "\"", quoted);
    buffer_add(&writer->line, is_last ? "\n" : &writer->target->delimiter, 1);
    if (is_last) {
        (void)fwrite(writer->line.data, 1, writer->line.size, writer->target->out);
        writer->line.size = 0;
    }
}

void report_write_csv(const struct query_table *table, const struct report_target *target)
{
    struct writer writer = {target};
    size_t count = table->columns.count;
    for (size_t i = 0; i < count; i++)
        add_field(&writer, query_text(QUERY_TEXT, table->columns.items[i].name), 0, i + 1 == count);
    vector_for_each (row, &table->rows) {
        for (size_t i = 0; i < count; i++)
            add_field(&writer, row->cells[i], report_indent(table, row, i), i + 1 == count);
    }
    buffer_deinit(&writer.field);
    buffer_deinit(&writer.line);
}
