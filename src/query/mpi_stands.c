/* The MPI call in which each rank was last seen. */
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "query/mpi.h"

/* A rank, and one place where a thread of it stood. */
struct sighting {
    int32_t rank;
    uint32_t stand;
};

struct search {
    const struct store *store;
    struct arena *arena;
    struct query_stands *stands;
    struct map places, ranks; /* of the sightings */
    VECTOR(struct sighting) sightings;
};

static const char *place_of(const struct store *store, uint32_t stack, struct arena *arena)
{
    if (!stack)
        return "";
    const struct store_frame *frame = store_frame_of_stack(store, stack);
    const char *function = store->functions.items[frame->function].name;
    if (!frame->file)
        return function;
    return arena_format(arena, "%s at %s:%u", function,
                        file_base_name(store->files.items[frame->file].path), frame->line);
}

static void add_thread(struct search *search, const struct store_thread *thread)
{
    const struct store *store = search->store;
    const struct store_process *process = &store->processes.items[thread->process];
    if (!thread->standing_stack || process->rank < 0)
        return;
    const char *call =
        store->functions.items[store_frame_of_stack(store, thread->standing_stack)->function].name;
    if (!text_starts_with(call, "MPI_"))
        return;
    const char *place =
        place_of(store, store->stacks.items[thread->standing_stack].parent, search->arena);
    bool added;
    uint32_t number =
        map_add_text(&search->places, arena_format(search->arena, "%s %s", call, place), &added);
    if (added)
        vector_push(search->stands, (struct query_stand){.call = call, .place = place});
    struct query_stand *stand = &search->stands->items[number];
    uint64_t end_ns = MAX(process->end_ns, thread->standing_since_ns);
    stand->longest_ns = MAX(stand->longest_ns, end_ns - thread->standing_since_ns);
    map_add(&search->ranks, &process->rank, sizeof process->rank, NULL);
    vector_push(&search->sightings, (struct sighting){process->rank, number});
}

static void add_ranks_outside(struct search *search)
{
    size_t inside_count = search->sightings.count;
    vector_for_each (process, &search->store->processes) {
        bool added = false;
        if (process->rank >= 0)
            map_add(&search->ranks, &process->rank, sizeof process->rank, &added);
        if (added)
            vector_push(&search->sightings,
                        (struct sighting){process->rank, (uint32_t)search->stands->count});
    }
    if (search->sightings.count > inside_count)
        vector_push(search->stands, (struct query_stand){.place = ""});
}

static int by_stand_and_rank(const void *first, const void *second)
{
    const struct sighting *a = first;
    const struct sighting *b = second;
    if (a->stand != b->stand)
        return a->stand < b->stand ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void list_ranks(struct search *search)
{
    vector_sort(&search->sightings, by_stand_and_rank);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const struct sighting *end = search->sightings.items + search->sightings.count;
    for (const struct sighting *first = search->sightings.items; first < end;) {
        const struct sighting *last = first;
        while (last + 1 < end && last[1].stand == first->stand && last[1].rank - last->rank <= 1)
            last++;
        buffer_add_format(&text, "%s%d", text.size ? "," : "", first->rank);
        if (last->rank > first->rank)
            buffer_add_format(&text, "-%d", last->rank);
        struct query_stand *stand = &search->stands->items[first->stand];
        stand->rank_count += (size_t)(last->rank - first->rank) + 1;
        first = last + 1;
        if (first == end || first->stand != last->stand) {
            stand->ranks = arena_text(search->arena, buffer_text(&text));
            text.size = 0;
        }
    }
}

static int largest_first(const void *first, const void *second)
{
    const struct query_stand *a = first;
    const struct query_stand *b = second;
    if (!a->call != !b->call)
        return a->call ? -1 : 1;
    if (a->rank_count != b->rank_count)
        return a->rank_count > b->rank_count ? -1 : 1;
    return strverscmp(a->ranks, b->ranks);
}

void query_find_stands(const struct store *store, struct arena *arena, struct query_stands *stands)
{
    struct search search = {store, arena, stands};
    vector_for_each (thread, &store->threads)
        add_thread(&search, thread);
    if (stands->count) {
        add_ranks_outside(&search);
        list_ranks(&search);
        vector_sort(stands, largest_first);
    }
    map_deinit(&search.places);
    map_deinit(&search.ranks);
    vector_deinit(&search.sightings);
}
