/* Keeps the runtime in the environment of the programs that this one starts. Nothing here
 * allocates, so it serves between vfork and exec. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The variable's value, or NULL. Not getenv, which shells replace with their own. */
const char *environment_find(char *const *environment, const char *name);

/* Notes our variables, before the program can change them. */
void environment_remember(void);

/* How much `room` environment_for_child needs. */
size_t environment_room_bytes(char *const *environment);

/* The environment with our variables restored, built in `room` if any was missing. A program that
 * is not `loadable` gets one without our libraries, of which its loader would complain. */
char *const *environment_for_child(char *const *environment, bool loadable, void *room);
