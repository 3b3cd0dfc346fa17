#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

struct map_slot {
    uint32_t hash;
    uint32_t entry; /* the key's number + 1, or 0 when free */
};

void map_deinit(struct map *map)
{
    free(map->slots);
    buffer_deinit(&map->keys);
    vector_deinit(&map->key_ends);
    *map = (struct map){0};
}

struct span map_key(const struct map *map, uint32_t number)
{
    size_t start = number ? map->key_ends.items[number - 1] : 0;
    return (struct span){map->keys.data + start, map->key_ends.items[number] - start};
}

/* The slot that holds the key, or else the free one where it belongs. */
static struct map_slot *probe(const struct map *map, struct span key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->slot_count - 1)];
        if (!slot->entry || (slot->hash == hash && span_equal(map_key(map, slot->entry - 1), key)))
            return slot;
    }
}

static void grow(struct map *map)
{
    uint32_t slot_count = map->slot_count ? map->slot_count * 2 : 16;
    struct map_slot *slots = memory_alloc(slot_count, sizeof *slots);
    for (uint32_t i = 0; i < map->slot_count; i++) {
        if (!map->slots[i].entry)
            continue;
        uint32_t place = map->slots[i].hash;
        while (slots[place & (slot_count - 1)].entry)
            place++;
        slots[place & (slot_count - 1)] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->slot_count = slot_count;
}

uint32_t map_add(struct map *map, const void *key, size_t size_bytes, bool *added)
{
    if (map->count >= map->slot_count / 2)
        grow(map);
    uint32_t hash = (uint32_t)hash_bytes(key, size_bytes, 0);
    struct map_slot *slot = probe(map, (struct span){key, size_bytes}, hash);
    if (added)
        *added = !slot->entry;
    if (!slot->entry) {
        buffer_add(&map->keys, key, size_bytes);
        vector_push(&map->key_ends, map->keys.size);
        *slot = (struct map_slot){hash, ++map->count};
    }
    return slot->entry - 1;
}

uint32_t map_find(const struct map *map, const void *key, size_t size_bytes)
{
    if (!map->count)
        return MAP_ABSENT;
    uint32_t hash = (uint32_t)hash_bytes(key, size_bytes, 0);
    return probe(map, (struct span){key, size_bytes}, hash)->entry - 1;
}

uint32_t map_add_text(struct map *map, const char *text, bool *added)
{
    return map_add(map, text, strlen(text) + 1, added);
}

uint32_t map_find_text(const struct map *map, const char *text)
{
    return map_find(map, text, strlen(text) + 1);
}
