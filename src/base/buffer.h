/* Growing bytes or text; the writing counterpart of a cursor. A zeroed buffer is empty. */
#pragma once

#include "base/cursor.h"
#include "base/macros.h"
#include "base/vector.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Room for `size` more bytes. The caller fills it and adds what it used to `buffer->size`. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (buffer->size + size >= buffer->capacity)
        buffer->data = vector_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    return buffer->data + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text); /* without its NUL */
void buffer_add_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_add_fixed(struct buffer *buffer, uint64_t number, size_t size);
void buffer_add_unsigned(struct buffer *buffer, uint64_t number);
void buffer_add_signed(struct buffer *buffer, int64_t number);

/* The contents, valid until the buffer next changes. */
const char *buffer_text(struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}
