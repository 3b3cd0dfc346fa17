/* Numbers distinct keys 0, 1, 2, ... in the order first seen. A key is any run of bytes; its value
 * lives in the caller's vector under that number. A zeroed map is empty. A struct used as a key
 * must have no padding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define MAP_ABSENT UINT32_MAX

struct map {
    uint32_t count;
    uint32_t slot_count; /* a power of two */
    struct map_slot *slots;
    struct buffer keys;
    VECTOR(size_t) key_ends;
};

void map_deinit(struct map *map);

/* The key's number. `added`, if not NULL, tells whether the key is new. */
uint32_t map_add(struct map *map, const void *key, size_t size_bytes, bool *added);
uint32_t map_find(const struct map *map, const void *key, size_t size_bytes);

/* The key with this number: unaligned, and valid until the next map_add. */
struct span map_key(const struct map *map, uint32_t number);

/* Text keys keep their NUL, so that map_key gives a C string back. */
uint32_t map_add_text(struct map *map, const char *text, bool *added);
uint32_t map_find_text(const struct map *map, const char *text);
