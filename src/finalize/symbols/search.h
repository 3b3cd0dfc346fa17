/* Finds a module's binary and its source files on this machine. */
#pragma once

#include "finalize/symbols/module.h"

/* A module as the raw data names it. */
struct module_identity {
    enum raw_module_id id_kind;
    struct span id, image;
    struct texts paths; /* at least one */
};

struct found_binary {
    struct binary *binary; /* the caller closes it; NULL if none has the recorded id */
    uint64_t built_ns;     /* 0 if unknown */
    bool was_replaced;     /* another file lies where the binary did */
};

struct found_binary search_binary(const struct module_identity *identity,
                                  const struct finalize_options *options);

/* Adds the source file to the module, if it can be found in `folders` or, with `in_place`, at
 * `path` itself. */
void search_source(struct kept_module *module, const char *path, bool in_place,
                   const struct texts *folders);
