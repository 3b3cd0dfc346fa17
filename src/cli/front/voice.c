#include "cli/front/voice.h"

#include "base/buffer.h"
#include "cli/streams.h"

static struct buffer held; /* texts, each ending in NUL */
static bool holding;

static bool hold(void *context, const char *text)
{
    (void)context;
    buffer_add(&held, text, strlen(text) + 1);
    return false;
}

static bool is_news(void *collection, const char *text)
{
    return collect_first_to_say(collection, text);
}

void cli_voice_hold(void)
{
    holding = true;
    cli_filter_messages(hold, NULL);
}

void cli_voice_forget(void)
{
    held.size = 0;
}

void cli_voice_release(struct collection *collection)
{
    holding = false;
    cli_filter_messages(collection ? is_news : NULL, collection);
    for (struct cursor texts = cursor_over(buffer_span(&held)); texts.left;)
        cli_say("%s", cursor_text(&texts));
    buffer_deinit(&held);
}

static void say_all(void *context)
{
    (void)context;
    cli_voice_release(NULL);
}

int cli_voice_fail(const struct error *error)
{
    int status = cli_fail(error);
    if (holding) {
        struct collect_member member = collect_find_member();
        collect_fail_once(&member, error->text, say_all, NULL);
    }
    return status;
}
