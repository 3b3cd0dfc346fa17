/* Prints the events of a result.db for tests/e2e/harness/events.py, one to a line. */
#include <inttypes.h>
#include <stdio.h>

#include "store/events.h"

static const char *function_of(const struct store *store, uint32_t stack)
{
    return stack ? store->functions.items[store_frame_of_stack(store, stack)->function].name : "";
}

static void print_events(void *context, const struct store_event *events, size_t count)
{
    const struct store *store = context;
    for (const struct store_event *event = events; event < events + count; event++) {
        uint32_t process = store->threads.items[event->thread].process;
        printf("%d\t%d\t%u\t%u\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, (int)event->kind,
               store->processes.items[process].rank, event->thread, event->flags, event->start_ns,
               event->end_ns, event->count, event->instance);
        printf("\t%u\t%d\t%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, event->communicator,
               event->peer, event->tag, (int)event->pattern, event->sent_bytes,
               event->received_bytes, event->posted_ns);
        printf("\t%s\t%s\t", function_of(store, event->stack),
               function_of(store, store->stacks.items[event->stack].parent));
        struct store_ranks members = {0};
        if (event->kind == STORE_EVENT_COLLECTIVE)
            store_communicator_members(store, event->communicator, &members);
        for (size_t i = 0; i < members.count; i++)
            printf(" %d", members.items[i]);
        vector_deinit(&members);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: dump-events RESULT/result.db\n", stderr);
        return 2;
    }
    struct error error;
    struct store *store = store_open(argv[1], &error);
    int status = store ? 0 : -1;
    for (uint32_t thread = 0; !status && thread < store->threads.count; thread++)
        status = store_scan_events(store, thread, 0, UINT64_MAX, print_events, store, &error);
    if (status)
        fprintf(stderr, "%s\n", error.text);
    if (store)
        store_close(store);
    return status != 0;
}
