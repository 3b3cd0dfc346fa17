#include <math.h>

#include "base/memory.h"
#include "finalize/trace/clocks.h"

enum {
    WINDOW_COUNT = 32,
    SEARCH_STEPS = 64,
};

/* Twice what NTP may slew a clock by, and ten times what a poor crystal drifts. */
#define SLOPE_MAX 1e-3

/* At a time of a link's second clock: what may at most be added to it, or must at least. */
struct bound {
    double time_ns, limit_ns;
};

/* The tightest bound in each window of the run, which is that of the quickest message. */
struct side {
    uint32_t filled; /* a bit for each window */
    struct bound windows[WINDOW_COUNT];
};

/* What is known of two clocks. Its line takes the second's times to the first's. */
struct clocks_link {
    uint32_t first, second;
    struct side least, most;
    struct clocks_line line;
    bool measured;
    double error_ns;
};

void clocks_deinit(struct clocks *clocks)
{
    vector_for_each (clock, &clocks->items)
        vector_deinit(&clock->steps);
    vector_deinit(&clocks->items);
    map_deinit(&clocks->link_numbers);
    vector_deinit(&clocks->links);
    tape_deinit(&clocks->messages);
}

void clocks_bound(struct clocks *clocks, struct clocks_moment before, struct clocks_moment after)
{
    if (before.clock == after.clock)
        return;
    bool forward = before.clock < after.clock;
    struct clocks_moment first = forward ? before : after;
    struct clocks_moment second = forward ? after : before;
    uint32_t key[] = {(uint32_t)first.clock, (uint32_t)second.clock};
    bool added;
    uint32_t number = map_add(&clocks->link_numbers, key, sizeof key, &added);
    if (added)
        vector_push(&clocks->links, (struct clocks_link){key[0], key[1]});

    const struct clocks_clock *clock = &clocks->items.items[second.clock];
    uint64_t window_ns = (clock->last_ns - clock->first_ns) / WINDOW_COUNT + 1;
    uint64_t window =
        (MIN(MAX(second.time_ns, clock->first_ns), clock->last_ns) - clock->first_ns) / window_ns;
    struct clocks_link *link = &clocks->links.items[number];
    struct side *side = forward ? &link->least : &link->most;
    double limit_ns = (double)(int64_t)(first.time_ns - second.time_ns);
    double known_ns = side->windows[window].limit_ns;
    if (!(side->filled >> window & 1) || (forward ? limit_ns > known_ns : limit_ns < known_ns))
        side->windows[window] = (struct bound){(double)second.time_ns, limit_ns};
    side->filled |= 1U << window;
}

/* The offsets that a slope allows. They are none if `least_ns` is the greater. */
struct room {
    double least_ns, most_ns;
};

static struct room room_for(const struct clocks_link *link, double slope)
{
    struct room room = {-INFINITY, INFINITY};
    for (uint32_t left = link->least.filled; left; left &= left - 1) {
        const struct bound *bound = &link->least.windows[__builtin_ctz(left)];
        room.least_ns = MAX(room.least_ns, bound->limit_ns - slope * bound->time_ns);
    }
    for (uint32_t left = link->most.filled; left; left &= left - 1) {
        const struct bound *bound = &link->most.windows[__builtin_ctz(left)];
        room.most_ns = MIN(room.most_ns, bound->limit_ns - slope * bound->time_ns);
    }
    return room;
}

static double width_ns(const struct clocks_link *link, double slope)
{
    struct room room = room_for(link, slope);
    return room.most_ns - room.least_ns;
}

/* Whether `later` has a bound well after one of `earlier`, which limits the slope one way. */
static bool reaches_beyond(const struct side *later, const struct side *earlier)
{
    return 31 - __builtin_clz(later->filled) >= __builtin_ctz(earlier->filled) + 2;
}

/* The width is concave in the slope. Where the bounds leave the slope open, any would be a guess.
 */
static double best_slope(const struct clocks_link *link)
{
    if (!reaches_beyond(&link->least, &link->most) || !reaches_beyond(&link->most, &link->least))
        return 0;
    double low = -SLOPE_MAX;
    double high = SLOPE_MAX;
    for (int i = 0; i < SEARCH_STEPS; i++) {
        double third = (high - low) / 3;
        if (width_ns(link, low + third) < width_ns(link, high - third))
            low += third;
        else
            high -= third;
    }
    return (low + high) / 2;
}

/* With bounds from one side only, the time of day stands as far as they allow. */
static void fit_link(struct clocks_link *link)
{
    link->measured = link->least.filled && link->most.filled;
    double slope = link->measured ? best_slope(link) : 0;
    link->error_ns = link->measured ? fabs(width_ns(link, slope)) / 2 : 0;
    /* A drift that no message demands may be noise, and would grow far from the messages. */
    if (width_ns(link, 0) >= 0)
        slope = 0;
    struct room room = room_for(link, slope);
    double offset_ns = link->measured ? (room.least_ns + room.most_ns) / 2
                                      : MIN(MAX(room.least_ns, 0.0), room.most_ns);
    link->line = (struct clocks_line){offset_ns, slope};
}

static struct clocks_line inverse(struct clocks_line line)
{
    return (struct clocks_line){-line.offset_ns / (1 + line.slope), -line.slope / (1 + line.slope)};
}

/* The correction `inner` followed by `outer`. */
static struct clocks_line composed(struct clocks_line outer, struct clocks_line inner)
{
    double slope = (1 + inner.slope) * (1 + outer.slope) - 1;
    return (struct clocks_line){inner.offset_ns * (1 + outer.slope) + outer.offset_ns,
                                MIN(MAX(slope, -2 * SLOPE_MAX), 2 * SLOPE_MAX)};
}

/* How well a clock is tied to the one from which the search began. */
struct tie {
    bool reached;
    uint32_t guesses; /* links on the way that were not measured */
};

static bool improve(struct clocks *clocks, struct tie *ties, const struct clocks_link *link,
                    bool outward)
{
    uint32_t from = outward ? link->first : link->second;
    uint32_t to = outward ? link->second : link->first;
    const struct clocks_clock *known = &clocks->items.items[from];
    struct clocks_clock *clock = &clocks->items.items[to];
    uint32_t guesses = ties[from].guesses + !link->measured;
    double error_ns = known->error_ns + link->error_ns;
    bool better = !ties[to].reached || guesses < ties[to].guesses ||
                  (guesses == ties[to].guesses && error_ns < clock->error_ns);
    if (!ties[from].reached || !better)
        return false;
    ties[to] = (struct tie){true, guesses};
    clock->line = composed(known->line, outward ? link->line : inverse(link->line));
    clock->measured = known->measured && link->measured;
    clock->error_ns = error_ns;
    return true;
}

/* Errors add up along a way, so each clock takes the way with the least. */
static void tie_to(struct clocks *clocks, struct tie *ties, size_t root)
{
    struct clocks_clock *clock = &clocks->items.items[root];
    ties[root].reached = true;
    clock->line = (struct clocks_line){0};
    clock->measured = root == 0;
    clock->error_ns = 0;
    for (bool changed = true; changed;) {
        changed = false;
        vector_for_each (link, &clocks->links) {
            changed |= improve(clocks, ties, link, true);
            changed |= improve(clocks, ties, link, false);
        }
    }
}

void clocks_fit(struct clocks *clocks)
{
    vector_for_each (link, &clocks->links)
        fit_link(link);
    AUTO_FREE struct tie *ties = memory_alloc(clocks->items.count + 1, sizeof *ties);
    for (size_t i = 0; i < clocks->items.count; i++)
        if (!ties[i].reached)
            tie_to(clocks, ties, i);

    double earliest_ns = 0;
    vector_for_each (clock, &clocks->items) {
        double first_ns = (double)clock->first_ns * (1 + clock->line.slope);
        earliest_ns = MIN(earliest_ns, first_ns + clock->line.offset_ns);
    }
    vector_for_each (clock, &clocks->items)
        clock->line.offset_ns -= earliest_ns;
}
