/* A job speaks with one voice: what several of its ranks have to say is printed once. Until they
 * have a result in which to agree on that, messages are held back. */
#pragma once

#include "collect/collect.h"

void cli_voice_hold(void);

/* Drops what was held back. */
void cli_voice_forget(void);

/* Says what was held back, and from now on what no other collector of `collection` has said. With
 * NULL, says everything. */
void cli_voice_release(struct collection *collection);

/* As cli_fail, after what was held back. */
int cli_voice_fail(const struct error *error);
