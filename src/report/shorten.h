/* Fits printable text into a number of terminal columns. */
#pragma once

#include "query/table.h"

/* Wide characters take two columns, and combining ones none. */
size_t report_width(const char *text);

/* How many bytes of whole characters fit. */
size_t report_fitting_bytes(const char *text, size_t width);

/* Drops what says least until the text fits, leaving "..." in its place. A symbol loses its
 * template arguments from the inside out, then its outer namespaces; a path loses its start; other
 * text its end. */
void report_shorten(struct buffer *text, enum query_unit unit, size_t width);
