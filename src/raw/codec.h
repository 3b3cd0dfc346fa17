/* Generates the functions that RAW_DECLARE promises: `MY_RECORDS(RAW_DEFINE)` in one C file. */
#pragma once

#include "raw/records.h"

void raw_add_number(struct buffer *body, uint64_t value);
void raw_add_integer(struct buffer *body, int64_t value);
void raw_add_text(struct buffer *body, const char *value);
void raw_add_bytes(struct buffer *body, struct span value);

/* At the end of the body these give zero, as for a field that the writer did not know. */
uint64_t raw_take_number(struct cursor *body);
int64_t raw_take_integer(struct cursor *body);
const char *raw_take_text(struct cursor *body);
struct span raw_take_bytes(struct cursor *body);

/* Turns what was added to `records` since `start` into a record of this type. */
void raw_close_record(struct buffer *records, size_t start, uint64_t type);

#define RAW_ADD_FIELD(kind, name) raw_add_##kind(records, record->name);
#define RAW_TAKE_FIELD(kind, name) record->name = raw_take_##kind(&cursor);

#define RAW_DEFINE(number, NAME, name)                                               \
    void raw_put_##name(struct buffer *records, const struct raw_##name *record)     \
    {                                                                                \
        size_t start = records->size;                                                \
        RAW_##NAME##_FIELDS(RAW_ADD_FIELD) raw_close_record(records, start, number); \
    }                                                                                \
    bool raw_get_##name(struct span body, struct raw_##name *record)                 \
    {                                                                                \
        struct cursor cursor = cursor_over(body);                                    \
        RAW_##NAME##_FIELDS(RAW_TAKE_FIELD) return !cursor.failed;                   \
    }
