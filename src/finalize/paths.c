#include "finalize/paths.h"

#include "base/file.h"
#include "base/text.h"
#include "raw/spool.h"

/* In the keys of the maps, a marker's address is its id and its module is this. */
#define MARKER_MODULE UINT32_MAX

struct key {
    uint64_t address;
    uint32_t module, parent;
};

void paths_init(struct paths *paths, struct store *store, struct arena *texts,
                struct symbols *symbols)
{
    *paths = (struct paths){store, texts, symbols};
    vector_push(&store->modules, (struct store_module){"", "", ""});
    vector_extend(&paths->modules, 1);
    /* The empty stack needs some location, and a store with no samples has no other. */
    vector_push(&store->stacks,
                (struct store_stack){0, paths_location(paths, (struct paths_place){0})});
}

void paths_deinit(struct paths *paths)
{
    map_deinit(&paths->stack_numbers);
    map_deinit(&paths->location_numbers);
    vector_deinit(&paths->modules);
    vector_deinit(&paths->locations);
}

uint32_t paths_module(struct paths *paths, const struct raw_module *module)
{
    uint32_t number = symbols_add_module(paths->symbols, module) + 1;
    if (number == paths->modules.count) {
        const char *path = arena_text(paths->texts, module->path);
        const char *name = file_base_name(path);
        vector_push(&paths->store->modules, (struct store_module){name, path, ""});
        vector_push(&paths->modules,
                    (struct paths_module){.ours = text_starts_with(name, SPOOL_LIBRARY_PREFIX)});
    }
    return number;
}

uint32_t paths_location(struct paths *paths, struct paths_place place)
{
    struct key key = {place.address, place.module};
    bool added;
    uint32_t number = map_add(&paths->location_numbers, &key, sizeof key, &added);
    if (!added)
        return number;
    enum paths_marker marker = PATHS_UNKNOWN_CODE;
    if (place.module == MARKER_MODULE) {
        marker = (enum paths_marker)place.address;
        place = (struct paths_place){0};
    }
    paths->modules.items[place.module].used = true;
    vector_push(&paths->store->locations, (struct store_location){place.address, place.module});
    vector_push(&paths->locations, (struct paths_location){marker});
    return number;
}

uint32_t paths_stack(struct paths *paths, uint32_t parent, struct paths_place place)
{
    struct key key = {place.address, place.module, parent};
    bool added;
    uint32_t number = map_add(&paths->stack_numbers, &key, sizeof key, &added) + 1;
    if (added) {
        bool ours = place.module != MARKER_MODULE && paths->modules.items[place.module].ours;
        vector_push(&paths->store->stacks,
                    (struct store_stack){parent, paths_location(paths, place),
                                         ours ? STORE_OVERHEAD : STORE_EFFECTIVE});
    }
    return number;
}

uint32_t paths_marker(struct paths *paths, uint32_t parent, enum paths_marker marker)
{
    return paths_stack(paths, parent, (struct paths_place){MARKER_MODULE, marker});
}

void paths_mark_sampled(struct paths *paths, uint32_t stack)
{
    paths->locations.items[paths->store->stacks.items[stack].location].sampled = true;
}
