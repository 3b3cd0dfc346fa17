/* Commands to a running collection, which pass through its result's folder alone.
 *
 *     steering/listening/MEMBER   for each collector, while it collects
 *     steering/N/command          the Nth command, from 1; the folder appears whole, by a rename
 *     steering/N/STATE.MEMBER     that collector has obeyed, and is now in that state
 *
 * One collector on each node, the watcher, looks for the next command. The others hold a connection
 * to its socket, and look only when it rings or goes away. The last to leave removes the folder. */
#pragma once

#include <poll.h>

#include "base/error.h"
#include "raw/records.h"

/* X(its number, its word, what it does) */
#define STEERING_COMMANDS(X)                                                      \
    X(STEERING_PAUSE, "pause", "measure nothing until it is resumed")             \
    X(STEERING_RESUME, "resume", "measure again")                                 \
    X(STEERING_MARK, "mark", "note this moment in the result")                    \
    X(STEERING_STATUS, "status", "tell whether the collection runs or is paused") \
    X(STEERING_STOP, "stop", "end the collection and finalize; the program runs on")

#define STEERING_NUMBER(number, word, help) number,
enum steering_command {
    STEERING_COMMANDS(STEERING_NUMBER) STEERING_COMMAND_COUNT
};

extern const char *const steering_words[STEERING_COMMAND_COUNT];

/* For each enum raw_collection_state. */
extern const char *const steering_states[RAW_STOPPED + 1];

/* STEERING_COMMAND_COUNT if it is none. */
enum steering_command steering_find(const char *word);

/* The collector's side. Nothing here fails: a collector that cannot listen still collects. */
struct steering {
    char *folder; /* NULL unless it listens */
    char *member;
    uint32_t done_count, mark_count; /* of the commands that were read */
    int socket;                      /* the watcher's own, or a connection to it; or -1 */
    bool is_watcher;
    VECTOR(int) followers;
    uint64_t next_ns; /* when to call steering_poll, at the latest */
};

void steering_init(struct steering *steering, const char *result, int32_t rank);
void steering_deinit(struct steering *steering);

/* What to wait on until `next_ns`. */
struct pollfd steering_watched(const struct steering *steering);

/* Has `obey` carry out each new command and return the state that results, and acknowledges it.
 * `node_file` is a descriptor of the raw file, which the collectors of a node share. */
void steering_poll(struct steering *steering, int node_file,
                   enum raw_collection_state (*obey)(void *context, enum steering_command command),
                   void *context);

/* The user's side. */
struct steering_answer {
    size_t counts[RAW_STOPPED + 1]; /* of the collectors in each state */
};

/* Returns once every collector has obeyed. Fails if none listens, or if some stay silent. */
int steering_send(const char *result, enum steering_command command, struct steering_answer *answer,
                  struct error *error);

/* Below the result. */
#define STEERING_FOLDER "steering"
#define STEERING_LISTENERS "listening"
#define STEERING_COMMAND_FILE "command"
