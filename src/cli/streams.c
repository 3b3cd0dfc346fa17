#include "cli/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static bool (*message_filter)(void *context, const char *text);
static void *message_filter_context;

void cli_filter_messages(bool (*filter)(void *context, const char *text), void *context)
{
    message_filter = filter;
    message_filter_context = context;
}

void cli_guard_streams(void)
{
    /* Read-only, so that writing to a closed stream still fails. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

/* Ignoring these signals for good would hand that on to the user's program. */
static void write_without_signals(int descriptor, struct span bytes)
{
    sigset_t raised;
    sigset_t previous;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &raised, &previous);
    if (file_write_all(descriptor, bytes) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &previous, NULL);
}

void cli_say(const char *format, ...)
{
    int saved_errno = errno;
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* One write, so that the lines of many ranks do not mix. */
    struct buffer line = {0};
    buffer_add_text(&line, "sonde: ");
    text_add_printable(&line, text);
    buffer_add_text(&line, "\n");
    if (!message_filter || message_filter(message_filter_context, text))
        write_without_signals(STDERR_FILENO, buffer_span(&line));
    buffer_deinit(&line);
    errno = saved_errno;
}

int cli_fail(const struct error *error)
{
    static const int statuses[] = {
        [ERROR_FAILURE] = 1,
        [ERROR_USAGE] = 2,
        [ERROR_NOT_EXECUTABLE] = 126,
        [ERROR_NOT_FOUND] = 127,
    };
    cli_say("%s", error->text);
    return statuses[error->kind];
}

int cli_print(struct span text, struct error *error)
{
    if (file_write_all(STDOUT_FILENO, text) < 0)
        return error_set(error, "cannot write to standard output: %m.");
    return 0;
}
