/* Appends to the spool. Nothing here waits: what does not fit is dropped and counted. Safe in a
 * signal handler, provided that the handler does not interrupt a use of the same writer. */
#pragma once

#include "raw/spool.h"

/* A zeroed writer is ready. */
struct writer {
    struct spool_block *block;
    uint8_t *data;
    uint32_t used_bytes;
};

/* Publishes the record, whose `size_bytes` covers what follows it. False if it was dropped. */
bool writer_add(struct writer *writer, const struct spool_record *record);

/* Moves on to an empty block, or gives false. Only `urgent` takes from the last eighth. */
bool writer_take_block(struct writer *writer, bool urgent);

/* Gives the writer's block back. It takes another if it is used again. */
void writer_close(struct writer *writer);

/* The head of the record `variable`, written at this moment. */
#define WRITER_RECORD(type, variable, thread)              \
    {                                                      \
        (type), sizeof(variable), (thread), clock_now_ns() \
    }

/* Empty if the text area is full. */
struct spool_text writer_add_text(const void *data, size_t size_bytes);

/* Asks the collector to drain without waiting for its next round. */
void writer_ring(void);
