/* sonde-analyze: the actions of `sonde` that need the large libraries. */
#include <signal.h>

#include "cli/analyze/analyze.h"
#include "cli/steps.h"
#include "cli/streams.h"

static int (*const runners[CLI_ACTION_COUNT])(struct cli_line *line, struct error *error) = {
    [CLI_REPORT] = cli_run_report,
    [CLI_FINALIZE] = cli_run_finalize,
    [CLI_EXPORT] = cli_run_export,
    [CLI_QUERY] = cli_run_query,
};

static int run(char *const *words, struct error *error)
{
    CLEANUP(cli_line_deinit) struct cli_line line = {0};
    if (cli_parse(words, &line, error) < 0 || cli_check_operand(&line, error) < 0)
        return -1;
    bool asks_for_columns =
        line.intent == CLI_LIST_VALUES && cli_options[line.asked_option].list == CLI_LIST_COLUMNS;
    if (line.intent != CLI_RUN && !asks_for_columns) {
        CLEANUP(buffer_deinit) struct buffer answer = {0};
        if (cli_answer(&line, cli_list_words, &answer, error) < 0)
            return -1;
        return cli_print(buffer_span(&answer), error);
    }
    if (!runners[line.action])
        return error_usage(error, "this is a part of sonde. Run `sonde %s` instead.",
                           cli_actions[line.action].name);
    vector_for_each (notice, &line.notices)
        cli_say("%s", *notice);
    return runners[line.action](&line, error);
}

int main(int count, char **arguments)
{
    cli_guard_streams();
    /* A file size limit then shows as an error that names the file. */
    signal(SIGXFSZ, SIG_IGN);

    char *const *words = count > 0 ? arguments + 1 : arguments;
    struct error error;
    if (*words && strcmp(*words, CLI_STEP_OPTION) == 0) {
        if (cli_run_step(words + 1, &error) == 0)
            return 0;
        cli_say("warning: %s", error.text);
        return 1;
    }
    return run(words, &error) < 0 ? cli_fail(&error) : 0;
}
