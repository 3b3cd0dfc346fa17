/* The actions that read results. Each returns 0, or -1 with the error set. */
#pragma once

#include <stdio.h>

#include "cli/help.h"
#include "query/query.h"

int cli_run_report(struct cli_line *line, struct error *error);
int cli_run_export(struct cli_line *line, struct error *error);
int cli_run_query(struct cli_line *line, struct error *error);
int cli_run_finalize(struct cli_line *line, struct error *error);

/* `words` follow CLI_STEP_OPTION, and end with NULL. See cli/steps.h. */
int cli_run_step(char *const *words, struct error *error);

/* The `progress` of finalize_options, on stderr. */
void cli_show_progress(const char *stage, size_t done, size_t total);

cli_lister cli_list_words;

/* Fails, naming the nearest right word, unless the line's operand is in its action's list. */
int cli_check_operand(const struct cli_line *line, struct error *error);

/* The results of a command line, finalized and open. A zeroed one is empty. */
struct cli_inputs {
    struct query_result results[2];
    struct store *stores[2];
    size_t count;
};

int cli_inputs_open(struct cli_line *line, struct cli_inputs *inputs, struct error *error);
void cli_inputs_deinit(struct cli_inputs *inputs);

/* Where a report or an export goes. A file keeps its old contents until cli_output_commit. */
struct cli_output {
    const char *path; /* NULL for stdout */
    FILE *stream;
    char *pending;
    size_t pending_bytes;
    char *draft; /* a file or folder beside `path` that takes its place; or NULL */
};

/* Fails at once if the file could not be written later. */
int cli_output_init(struct cli_output *output, const struct cli_line *line, struct error *error);

/* After cli_output_init, for what may be too large for memory: has `stream` write to a draft,
 * unless `path` cannot be replaced. */
void cli_output_draft_file(struct cli_output *output);

/* The same for a folder, which the caller then makes as `draft`. */
int cli_output_draft_folder(struct cli_output *output, struct error *error);

int cli_output_commit(struct cli_output *output, struct error *error);
void cli_output_deinit(struct cli_output *output);
