/* Annotated source and assembly: what the two kinds of listing share. */
#pragma once

#include "query/scope.h"

struct query_listing {
    const struct query_scope *scope;
    bool is_function; /* else the source object is a file */
    /* For each path: whether its last step is in the source object, and its cost without and
     * with callees. */
    bool *inside;
    uint64_t *self, *total;
    struct query_values whole;
};

int query_list_source(const struct query_listing *listing, struct query_table *table,
                      struct error *error);
int query_list_assembly(const struct query_listing *listing, struct query_table *table,
                        struct error *error);
