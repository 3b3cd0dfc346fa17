/* Where text for people goes, and the pieces that such text is made of. */
#pragma once

#include <stdio.h>

#include "query/table.h"

struct report_screen {
    FILE *out;
    size_t width; /* 0 for no bound */
    bool colour;
    bool unicode; /* a terminal that shows more than ASCII */
};

/* `width` 0 takes a terminal's own, and is no bound on another stream. */
struct report_screen report_screen_of(FILE *out, unsigned width);

enum report_style {
    REPORT_PLAIN,
    REPORT_STRONG,
    REPORT_FAINT,
    REPORT_HOT,
    REPORT_WARNING,
    REPORT_COMMAND,
};

/* `text` must be printable already. */
void report_add_styled(struct buffer *line, const struct report_screen *screen,
                       enum report_style style, const char *text);
void report_add_repeated(struct buffer *line, const char *text, size_t count);

/* Writes the line without its trailing spaces, and empties it. */
void report_end_line(struct buffer *line, FILE *out);

/* Writes printable text, broken between words to fit the screen and hanging after a styled label.
 * Without text it writes nothing. */
void report_write_paragraph(const struct report_screen *screen, enum report_style style,
                            const char *label, const char *text);

/* The same for any text, after "Note: ". */
void report_write_note(const struct report_screen *screen, const char *note);

/* Appends a cell as people read it: printable text, "4.850s", "12.5%", "3.2 MB" or "n/a". */
void report_add_value(struct buffer *out, struct query_cell cell);
