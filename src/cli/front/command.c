/* `command`: steers a running collection. */
#include "base/text.h"
#include "cli/front/front.h"
#include "cli/places.h"
#include "cli/streams.h"
#include "collect/steering.h"

static int refuse_word(const char *word, struct error *error)
{
    if (!word)
        return error_usage(error, "command needs a word, such as pause. -command=? lists them.");
    struct text_nearest nearest = {.word = word};
    for (size_t i = 0; i < LENGTH(steering_words); i++)
        text_nearest_offer(&nearest, steering_words[i]);
    return error_usage(error, "there is no command '%s'. Did you mean %s? -command=? lists them.",
                       word, nearest.best);
}

/* "running", or for a job "3 ranks running, 1 rank paused". */
static void add_states(struct buffer *out, const struct steering_answer *answer)
{
    size_t total = 0;
    for (size_t state = 0; state < LENGTH(answer->counts); state++)
        total += answer->counts[state];
    const char *separator = "";
    for (size_t state = 0; state < LENGTH(answer->counts); state++) {
        size_t count = answer->counts[state];
        if (!count)
            continue;
        if (total > 1)
            buffer_add_format(out, "%s%zu rank%s ", separator, count, count > 1 ? "s" : "");
        buffer_add_text(out, steering_states[state]);
        separator = ", ";
    }
}

int cli_run_command(struct cli_line *line, struct error *error)
{
    enum steering_command command = steering_find(line->operand ? line->operand : "");
    if (command == STEERING_COMMAND_COUNT)
        return refuse_word(line->operand, error);
    struct cli_result result;
    if (cli_find_result(line, cli_text(line, CLI_RESULT_DIR), &result, error) < 0)
        return -1;
    if (result.part)
        return error_usage(error, "a command goes to the whole job. Write -r %s.", result.path);
    struct steering_answer answer;
    if (steering_send(result.path, command, &answer, error) < 0)
        return -1;
    if (cli_find(line, CLI_QUIET) && command != STEERING_STATUS)
        return 0;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_add_printable(&text, result.name);
    buffer_add_text(&text, command == STEERING_MARK ? ": marked; " : ": ");
    add_states(&text, &answer);
    buffer_add_text(&text, "\n");
    return cli_print(buffer_span(&text), error);
}
