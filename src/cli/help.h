/* Help and lists of valid values, generated from the grammar and from descriptors. */
#pragma once

#include "cli/line.h"

struct cli_word {
    const char *name;
    const char *help; /* or NULL */
};

struct cli_words VECTOR_OF(struct cli_word);

/* Appends the words of a list that only sonde-analyze knows. */
typedef void cli_lister(const struct cli_line *line, enum cli_list list, struct cli_words *words);

/* Whether only sonde-analyze can run or answer this line. */
bool cli_needs_analyzer(const struct cli_line *line);

/* Appends the answer to a line whose intent is not CLI_RUN. `lister` may be NULL unless the line
 * needs the analyzer. */
int cli_answer(const struct cli_line *line, cli_lister *lister, struct buffer *out,
               struct error *error);

/* Appends a label and, beside it, a text wrapped to a standard terminal. */
void cli_add_entry(struct buffer *out, const char *label, size_t label_width, const char *text);
