#include "report/report.h"

#include <strings.h>

#include "base/text.h"
#include "report/format.h"

static const struct format {
    const char *name;
    void (*write)(const struct query_table *table, const struct report_target *target);
    bool holds_notes;
} formats[] = {
    {"text", report_write_text, true},
    {"csv", report_write_csv, false},
    {"json", report_write_json, true},
    {"html", report_write_html, true},
};

const char *report_format_name(size_t index)
{
    return index < LENGTH(formats) ? formats[index].name : NULL;
}

const char *report_format_of_path(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".html") == 0 ? "html" : NULL;
}

static const struct format *find_format(const char *name, struct error *error)
{
    if (!name)
        return &formats[0];
    struct text_nearest nearest = {name};
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
        text_nearest_offer(&nearest, formats[i].name);
    }
    error_usage(error, "there is no format '%s'. Did you mean '%s'?", name, nearest.best);
    return NULL;
}

static int find_delimiter(const char *word, struct error *error)
{
    static const struct {
        const char *name;
        char character;
    } names[] = {{"comma", ','}, {"semicolon", ';'}, {"colon", ':'}, {"tab", '\t'}, {"\\t", '\t'}};
    if (!word)
        return ',';
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strcasecmp(word, names[i].name) == 0)
            return names[i].character;
    }
    if (strlen(word) == 1 && (uint8_t)*word < 0x80 && !strchr("\"\r\n", *word))
        return *word;
    return error_usage(error,
                       "-csv-delimiter takes comma, semicolon, colon, tab, or one character that "
                       "is no quote or line break, not '%s'.",
                       word);
}

int report_check(const struct report_options *options, struct error *error)
{
    if (!find_format(options->format, error) || find_delimiter(options->csv_delimiter, error) < 0)
        return -1;
    return 0;
}

void report_write_messages(const struct query_table *table, FILE *messages)
{
    if (!messages)
        return;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    vector_for_each (note, &table->notes) {
        buffer_add_text(&line, "sonde: ");
        text_add_printable(&line, *note);
        report_end_line(&line, messages);
    }
}

int report_finish(FILE *out, const char *what, struct error *error)
{
    if (fflush(out) != 0 || ferror(out))
        return error_set(error, "cannot write %s: %m", what);
    return 0;
}

int report_write(const struct query_table *table, const struct report_options *options, FILE *out,
                 FILE *messages, struct error *error)
{
    const struct format *format = find_format(options->format, error);
    int delimiter = find_delimiter(options->csv_delimiter, error);
    if (!format || delimiter < 0)
        return -1;
    format->write(table, &(struct report_target){out, (char)delimiter,
                                                 report_screen_of(out, options->width)});
    if (report_finish(out, "the report", error) < 0)
        return -1;
    if (!format->holds_notes)
        report_write_messages(table, messages);
    return 0;
}
