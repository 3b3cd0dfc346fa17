#include "raw/codec.h"

RAW_RECORDS(RAW_DEFINE)

void raw_add_number(struct buffer *body, uint64_t value)
{
    buffer_add_unsigned(body, value);
}

void raw_add_integer(struct buffer *body, int64_t value)
{
    buffer_add_signed(body, value);
}

void raw_add_text(struct buffer *body, const char *value)
{
    buffer_add_text(body, value ? value : "");
    buffer_add_fixed(body, 0, 1);
}

void raw_add_bytes(struct buffer *body, struct span value)
{
    buffer_add_unsigned(body, value.size);
    buffer_add(body, value.data, value.size);
}

uint64_t raw_take_number(struct cursor *body)
{
    return body->left ? cursor_unsigned(body) : 0;
}

int64_t raw_take_integer(struct cursor *body)
{
    return body->left ? cursor_signed(body) : 0;
}

const char *raw_take_text(struct cursor *body)
{
    return body->left ? cursor_text(body) : "";
}

struct span raw_take_bytes(struct cursor *body)
{
    return cursor_take(body, raw_take_number(body));
}

void raw_close_record(struct buffer *records, size_t start, uint64_t type)
{
    size_t body_size = records->size - start;
    buffer_add_unsigned(records, type);
    buffer_add_unsigned(records, body_size);

    /* The head was written after the body, whose size it needs. Swap them. */
    uint8_t head[20];
    size_t head_size = records->size - start - body_size;
    uint8_t *record = records->data + start;
    memcpy(head, record + body_size, head_size);
    memmove(record + head_size, record, body_size);
    memcpy(record, head, head_size);
}

bool raw_next_record(struct cursor *records, uint64_t *type, struct span *body)
{
    if (!records->left)
        return false;
    *type = cursor_unsigned(records);
    *body = cursor_take(records, cursor_unsigned(records));
    return !records->failed;
}
