/* Where the database of a result that cannot be written is kept. */
#pragma once

/* A file in a folder of the user's own, the same each time for one result; or NULL if there is no
 * such folder. The caller frees it. */
char *cache_database_path(const char *result);
