/* A user's SQL over the documented views of one result.
 *
 * The statement never meets result.db. It runs in a private, temporary database, into which the
 * views that it names are copied first, and an authorizer lets it do nothing but read. */
#pragma once

#include "query/query.h"

struct query_sql_rows;

struct query_sql_view {
    const char *name;
    const char *columns; /* a comma list */
    /* Calls query_sql_add_row for each row. */
    int (*fill)(const struct store *store, struct query_sql_rows *rows, struct error *error);
};

/* Ends with a zeroed one. */
extern const struct query_sql_view query_sql_views[];

/* One cell for each of the view's columns. An empty text becomes NULL. */
void query_sql_add_row(struct query_sql_rows *rows, const struct query_cell *cells);

/* Finds the mistakes that show without a result. They are of kind ERROR_USAGE. */
int query_sql_check(const char *sql, struct error *error);

/* Fills a zeroed table, with at most `limit` rows unless that is 0. The caller deinits it, on
 * failure too. */
int query_sql_run(const char *sql, const struct store *store, size_t limit,
                  struct query_table *table, struct error *error);
