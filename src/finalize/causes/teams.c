/* How the threads of an OpenMP team depend on each other: each begins after the one that opened the
 * region, and leaves a barrier after the last has come. A region ends with a barrier. */
#include "finalize/causes/internal.h"

struct team VECTOR_OF(struct causes_meeting);

static int compare_points(const struct causes_meeting *a, const struct causes_meeting *b)
{
    return sorter_order(a->process, b->process)   ?:
           sorter_order(a->instance, b->instance) ?: sorter_order(a->point, b->point);
}

int causes_compare_meetings(const void *first, const void *second)
{
    const struct causes_meeting *a = first;
    const struct causes_meeting *b = second;
    return compare_points(a, b)                       ?:
           sorter_order(a->arrival_ns, b->arrival_ns) ?: sorter_order(a->thread, b->thread);
}

void causes_add_meeting(struct causes *causes, const struct causes_meeting *meeting)
{
    sorter_add(&causes->meetings, meeting);
}

static void add_wait(struct causes *causes, const struct causes_meeting *member,
                     const struct causes_meeting *late)
{
    if (member != late)
        sorter_add(&causes->waits, &(struct causes_wait){.to_ns = late->arrival_ns,
                                                         .thread = member->thread,
                                                         .late_thread = late->thread,
                                                         .kind = CAUSES_TEAM});
}

/* The team is in the order of arrival. */
static void settle_point(struct causes *causes, const struct team *team)
{
    const struct causes_meeting *last = vector_last(team);
    vector_for_each (member, team) {
        if (member->point == CAUSES_FORK)
            add_wait(causes, member, team->items);
        else if (last->arrival_ns <= member->departure_ns)
            add_wait(causes, member, last);
    }
}

void causes_settle_teams(struct causes *causes)
{
    struct team team = {0};
    struct causes_meeting meeting;
    for (bool more = sorter_next(&causes->meetings, &meeting); more; team.count = 0) {
        do
            vector_push(&team, meeting);
        while ((more = sorter_next(&causes->meetings, &meeting)) &&
               compare_points(&meeting, team.items) == 0);
        settle_point(causes, &team);
    }
    vector_deinit(&team);
}
