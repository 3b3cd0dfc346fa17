/* The store's stacks as the request wants to see them: a step for each inlined function or only
 * for real ones, with or without the frames of system libraries. */
#pragma once

#include "query/words.h"

/* Path 0 is the empty one. A parent has a smaller number than its children. */
struct query_path {
    uint32_t parent;
    const struct store_frame *frame;
    const struct store_location *location;
};

struct query_paths {
    VECTOR(struct query_path) steps;
    uint32_t *of_stack; /* the path that each stack's facts belong to */
};

void query_paths_init(struct query_paths *paths, const struct store *store,
                      const struct query_words *words);
void query_paths_deinit(struct query_paths *paths);

/* Gives each stack's facts to its innermost frame of the user's own, where it has one. */
void query_paths_skip_system_code(struct query_paths *paths, const struct store *store);
