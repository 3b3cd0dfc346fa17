#include "cli/line.h"

void cli_line_deinit(struct cli_line *line)
{
    vector_deinit(&line->arguments);
    vector_deinit(&line->knobs);
    vector_deinit(&line->notices);
    arena_deinit(&line->arena);
}

const struct cli_argument *cli_find(const struct cli_line *line, enum cli_option_id option)
{
    const struct cli_argument *last = NULL;
    vector_for_each (argument, &line->arguments)
        if (argument->option == option && !argument->ignored)
            last = argument;
    return last;
}

const char *cli_text(const struct cli_line *line, enum cli_option_id option)
{
    const struct cli_argument *argument = cli_find(line, option);
    return argument ? argument->text : NULL;
}

double cli_number(const struct cli_line *line, enum cli_option_id option, double otherwise)
{
    const struct cli_argument *argument = cli_find(line, option);
    return argument ? argument->number : otherwise;
}

double cli_knob_number(const struct cli_line *line, const char *name, double otherwise)
{
    double number = otherwise;
    vector_for_each (setting, &line->knobs)
        if (strcmp(setting->knob->name, name) == 0)
            number = setting->number;
    return number;
}

void cli_texts(const struct cli_line *line, enum cli_option_id option, struct texts *texts)
{
    vector_for_each (argument, &line->arguments)
        if (argument->option == option && !argument->ignored)
            vector_push(texts, argument->text);
}
