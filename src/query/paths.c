#include "query/paths.h"

#include "base/memory.h"
#include "query/user_code.h"

/* GCC gives the call that opens a region the place of whatever it inlined just before. The body's
 * name tells which of the functions there is its true parent. */
static uint32_t true_parent(const struct query_paths *paths, const struct store *store,
                            uint32_t parent, const struct store_location *location)
{
    const struct query_path *steps = paths->steps.items;
    if (steps[parent].location->frame_count < 2)
        return parent;
    uint32_t body = store->frames.items[location->first_frame + location->frame_count - 1].function;
    const char *name = store->functions.items[body].name;
    const char *mark = strstr(name, "$omp$");
    for (uint32_t step = parent; mark && step && steps[step].location == steps[parent].location;
         step = steps[step].parent) {
        const char *caller = store->functions.items[steps[step].frame->function].name;
        if (strcspn(caller, "$") == (size_t)(mark - name) && !strncmp(caller, name, mark - name))
            return step;
    }
    return parent;
}

static uint32_t add_location(struct query_paths *paths, const struct store *store, uint32_t parent,
                             const struct store_location *location, bool no_inlines)
{
    parent = true_parent(paths, store, parent, location);
    for (uint32_t left = location->frame_count; left; left--) {
        const struct store_frame *frame = &store->frames.items[location->first_frame + left - 1];
        vector_push(&paths->steps, (struct query_path){parent, frame, location});
        parent = (uint32_t)paths->steps.count - 1;
        if (no_inlines)
            break;
    }
    return parent;
}

void query_paths_init(struct query_paths *paths, const struct store *store,
                      const struct query_words *words)
{
    static const struct store_frame no_frame;
    static const struct store_location no_location;
    size_t count = store->stacks.count;
    *paths = (struct query_paths){.of_stack = memory_alloc(count + 1, sizeof *paths->of_stack)};
    vector_push(&paths->steps, (struct query_path){0, &no_frame, &no_location});

    AUTO_FREE bool *hidden = memory_alloc(store->modules.count + 1, sizeof *hidden);
    for (size_t i = 1; words->stack_mode != QUERY_ALL_FRAMES && i < store->modules.count; i++)
        hidden[i] = query_is_system_library(store->modules.items[i].name);

    AUTO_FREE uint32_t *shown = memory_alloc(count + 1, sizeof *shown);
    AUTO_FREE bool *in_user_code = memory_alloc(count + 1, sizeof *in_user_code);
    for (size_t i = 1; i < count; i++) {
        const struct store_stack *stack = &store->stacks.items[i];
        const struct store_location *location = &store->locations.items[stack->location];
        bool system = hidden[location->module];
        bool plus_one =
            words->stack_mode == QUERY_USER_FRAMES_PLUS_ONE && in_user_code[stack->parent];
        in_user_code[i] = !system && location->module;
        shown[i] = shown[stack->parent];
        if (!system || plus_one)
            shown[i] = add_location(paths, store, shown[i], location, words->no_inlines || system);
        /* With no user code above it to take the time, a system function keeps it. */
        bool orphan = !paths->steps.items[shown[i]].location->module && system;
        paths->of_stack[i] =
            orphan ? add_location(paths, store, shown[i], location, true) : shown[i];
    }
}

void query_paths_skip_system_code(struct query_paths *paths, const struct store *store)
{
    AUTO_FREE uint32_t *nearest = memory_alloc(paths->steps.count, sizeof *nearest);
    for (uint32_t i = 1; i < paths->steps.count; i++) {
        const struct query_path *step = &paths->steps.items[i];
        nearest[i] = query_is_user_frame(store, step->frame) ? i : nearest[step->parent];
    }
    for (size_t i = 1; i < store->stacks.count; i++) {
        if (nearest[paths->of_stack[i]])
            paths->of_stack[i] = nearest[paths->of_stack[i]];
    }
}

void query_paths_deinit(struct query_paths *paths)
{
    vector_deinit(&paths->steps);
    free(paths->of_stack);
    paths->of_stack = NULL;
}
