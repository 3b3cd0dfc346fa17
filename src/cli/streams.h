/* The standard streams, which may be closed, full or broken pipes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Keeps our own files off descriptors 0 to 2 if those are closed, so that no message lands in a
 * result. Programs that we start still find them closed. Call it first. */
void cli_guard_streams(void);

/* One line on stderr: "sonde: " and the text, made printable. A failure to write is ignored, raises
 * no signal and keeps errno. */
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Has `filter` decide whether each line of cli_say is printed. NULL prints all. */
void cli_filter_messages(bool (*filter)(void *context, const char *text), void *context);

/* Says the error, and returns the exit status for it. */
int cli_fail(const struct error *error);

/* Writes to stdout. */
int cli_print(struct span text, struct error *error);
